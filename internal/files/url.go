package files

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// IsRemote reports whether a path names a file that is reached over a network.
func IsRemote(name string) bool { return strings.HasPrefix(name, "s3://") || IsWeb(name) }

// IsWeb reports whether a path is a web address, which names one file and is no pattern.
func IsWeb(name string) bool {
	scheme, _, found := strings.Cut(name, "://")
	return found && (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http"))
}

// Shown returns a path without the parts of a web address that may be secret: its user, query and fragment.
func Shown(name string) string {
	if !IsWeb(name) {
		return name
	}
	start, from, to := publicPart(name)
	return name[:start] + name[from:to]
}

// publicPart returns where the scheme of a web address ends, and where its host and path are.
func publicPart(address string) (start, from, to int) {
	start = strings.Index(address, "://") + len("://")
	userEnd := endOf(address, start, "/?#")
	if _, err := url.Parse(address[:userEnd]); err != nil { // as when a password holds one of those
		userEnd = len(address)
	}
	from = max(start, strings.LastIndexByte(address[:userEnd], '@')+1)
	if strings.ContainsAny(address[start:from], "?#") { // the @ may be the query's, so nothing is known to be public
		return start, start, start
	}
	return start, from, endOf(address, from, "?#")
}

func endOf(text string, from int, stops string) int {
	if i := strings.IndexAny(text[from:], stops); i >= 0 {
		return from + i
	}
	return len(text)
}

// In a script an address may hold spaces, and runs to the end of its string.
var webAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)'https?://(?:[^'\n]|'')*|https?://[^\s']*`) })

// Masked returns a text of the same length, with stars for what [Shown] leaves out of each web address.
func Masked(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return webAddress().ReplaceAllStringFunc(text, func(match string) string {
		address := strings.TrimPrefix(match, "'")
		start, from, to := publicPart(address)
		return strings.TrimSuffix(match, address) + address[:start] + strings.Repeat("*", from-start) + address[from:to] + strings.Repeat("*", len(address)-to)
	})
}
