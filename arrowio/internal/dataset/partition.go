package dataset

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// nullFolder is how Hive, and every reader since, spells NULL in a folder's name.
const nullFolder = "__HIVE_DEFAULT_PARTITION__"

// escape spells text so that every system takes it as a plain part of one name. Letters beyond ASCII stay,
// since Spark and Hive read each %XX as a character of its own.
func escape(text string, isFieldName bool) string {
	var out []byte
	for i := range len(text) {
		c := text[i]
		plain := c|0x20-'a' < 26 || c-'0' < 10 || c == '-' || c == '_' || c == '.' && i < len(text)-1 || c >= utf8.RuneSelf
		// Some reader would skip such a folder, or take its value for NULL.
		misread := i == 0 && (isFieldName && (c == '_' || c == '.') || text == nullFolder || strings.EqualFold(text, "null"))
		if misread || !plain || text[i:] == "._COPYING_" {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return text
}

// FolderOf returns the name=value folder for one row of a partition's field.
func FolderOf(field types.Field, v *vector.Vector, row int) string {
	value := nullFolder
	if !v.IsNull(row) {
		value = escape(scalar.Text(field.Type, v, row), false)
	}
	return escape(field.Name, true) + "=" + value
}

// Partition is what a name=value folder says.
type Partition struct {
	Field, Value string
	Null         bool
}

func isPartitionFolder(name string) bool { return strings.IndexByte(name, '=') > 0 }

// Partitions returns those in the path of a file, outermost first. Of two for one field, the inner counts.
func Partitions(file string) (all []Partition) {
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(file)), "/") {
		if !isPartitionFolder(folder) {
			continue
		}
		field, value, _ := strings.Cut(folder, "=")
		p := Partition{unescape(field), unescape(value), value == nullFolder}
		all = append(slices.DeleteFunc(all, func(outer Partition) bool { return strings.EqualFold(outer.Field, p.Field) }), p)
	}
	return all
}

// partitionKey is the same for two files of one partition, however their folders are spelt.
func partitionKey(within string) string {
	var key strings.Builder
	for _, p := range Partitions(within) {
		fmt.Fprintf(&key, "%q=%q %t/", strings.ToLower(p.Field), p.Value, p.Null)
	}
	return key.String()
}
