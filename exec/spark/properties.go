package spark

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

// readProperties returns the settings in a file of Java's properties, such as spark-defaults.conf. It undoes
// no escapes, since only sizes, numbers and words are looked up. Spark is given the file's own text.
func readProperties(text string) map[string]string {
	entry := regexp.MustCompile(`^([^\s=:]+)\s*[=:]?\s*(.*)`)
	all := map[string]string{}
	line := ""
	for part := range strings.Lines(text + "\n\n") {
		part = strings.TrimLeft(strings.TrimRight(part, "\r\n"), " \t\f")
		if line == "" && (strings.HasPrefix(part, "#") || strings.HasPrefix(part, "!")) {
			continue
		}
		line += part
		if slashes := len(part) - len(strings.TrimRight(part, `\`)); slashes%2 == 1 {
			line = line[:len(line)-1]
			continue
		}
		if match := entry.FindStringSubmatch(line); match != nil {
			all[match[1]] = strings.TrimSpace(match[2])
		}
		line = ""
	}
	return all
}

// escapeProperty spells text so that Java's reader of properties takes it as it is.
func escapeProperty(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		fmt.Fprintf(&out, `\u%04x`, unit)
	}
	return out.String()
}

// parseSize reads a size as Spark does: a whole number of the given unit, or of one that it names. All are powers of 1,024.
func parseSize(text string, unit int64) (size int64, ok bool) {
	match := regexp.MustCompile(`^(\d+)([kmgtp]b?|b)?$`).FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return 0, false
	}
	if match[2] != "" {
		unit = 1 << (10 * strings.IndexByte("bkmgtp", match[2][0]))
	}
	count, err := strconv.ParseInt(match[1], 10, 64)
	return count * unit, err == nil && count < 1<<60/unit
}
