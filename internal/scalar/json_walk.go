package scalar

import (
	"encoding/json/jsontext"
	"iter"
	"strings"

	"github.com/pql/pql/internal/vector"
)

// These walk JSON that has been checked. They take a tail: the text from the start of a value on, which may go past its end.
// So a path reads each byte once. To follow $.b[1], seekMember and seekElement cut only from the left, and valueAt cuts the rest:
//
//	{"a": 1, "b": [7, 8], "c": 2}   →   [7, 8], "c": 2}   →   8], "c": 2}   →   8
//
// gjson takes nearly twice as long over an object's entries. Its Get is about as fast, but gives other results: it takes the
// index 0 for the key "0", and where a key is repeated, it may find a path under the second.

// TrimJSON returns valid JSON without the white space around it, as the functions that walk it take it. It is never empty.
func TrimJSON(text string) string {
	if text != "" && min(text[0], text[len(text)-1]) > ' ' {
		return text
	}
	if text = strings.Trim(text, " \t\r\n"); text == "" {
		return "null"
	}
	return text
}

// nextEntry returns the tail of the entry after some separators, or "" where its object or array ends.
func nextEntry(text string) string {
	for at := range len(text) {
		if c := text[at]; c == '}' || c == ']' {
			break
		} else if c > ' ' && c != ',' && c != ':' {
			return text[at:]
		}
	}
	return ""
}

// endOfString returns the place after the string that starts at the given one.
func endOfString(text string, at int) int {
	for at++; at < len(text); at++ {
		switch text[at] {
		case '"':
			return at + 1
		case '\\':
			at++
		}
	}
	return len(text)
}

// endOfWord returns the place after the number or literal that starts at the given one.
func endOfWord(text string, at int) int {
	for at++; at < len(text); at++ {
		if c := text[at]; c <= ' ' || c == ',' || c == ']' || c == '}' {
			break
		}
	}
	return at
}

// sizeOfValue returns that of the value that a tail starts with.
func sizeOfValue(tail string) int {
	if tail[0] == '"' {
		return endOfString(tail, 0)
	}
	if !isContainer(tail) {
		return endOfWord(tail, 0)
	}
	depth := 0
	for at := 0; at < len(tail); at++ {
		switch tail[at] {
		case '"':
			at = endOfString(tail, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return at + 1
			}
		}
	}
	return len(tail)
}

func isContainer(tail string) bool { return tail[0] == '{' || tail[0] == '[' }

// valueAt returns the value that a tail starts with, or "" for "".
func valueAt(tail string) string {
	if tail == "" {
		return ""
	}
	return tail[:sizeOfValue(tail)]
}

func skipValue(tail string) string { return nextEntry(tail[sizeOfValue(tail):]) }

// cutKey splits a member into its key and its value's tail.
func cutKey(member string) (key, tail string) {
	end := 1
	for end < len(member) && member[end] != '"' && member[end] != '\\' {
		end++
	}
	if end < len(member) && member[end] == '"' {
		return member[1:end], nextEntry(member[end+1:])
	}
	end = endOfString(member, 0)
	plain, _ := jsontext.AppendUnquote(nil, member[:end]) // it has been checked
	return vector.Borrow(plain), nextEntry(member[end:])
}

// seekMember returns the tail of an object's first value with a key, or "".
func seekMember(object, key string) string {
	for member := nextEntry(object[1:]); member != ""; {
		name, tail := cutKey(member)
		if name == key || tail == "" {
			return tail
		}
		member = skipValue(tail)
	}
	return ""
}

// seekElement returns the tail of an array's element, or "". A negative index counts from the end.
func seekElement(array string, index int64) string {
	if index < 0 {
		index += CountElements(array)
		if index < 0 {
			return ""
		}
	}
	tail := nextEntry(array[1:])
	for ; index > 0 && tail != ""; index-- {
		tail = skipValue(tail)
	}
	return tail
}

// CountElements returns the length of an array.
func CountElements(array string) (count int64) {
	for tail := nextEntry(array[1:]); tail != ""; tail = skipValue(tail) {
		count++
	}
	return count
}

// JSONMember returns the first value of a key, or "" if there is none or value is no object.
func JSONMember(value, key string) string {
	if value[0] != '{' {
		return ""
	}
	return valueAt(seekMember(value, key))
}

// JSONEntries yields the keys and values of an object, or the elements of an array with no keys. Any other value has none.
func JSONEntries(container string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if !isContainer(container) {
			return
		}
		for tail := nextEntry(container[1:]); tail != ""; {
			var key string
			if container[0] == '{' {
				key, tail = cutKey(tail)
			}
			value := valueAt(tail)
			if value == "" || !yield(key, value) {
				return
			}
			tail = nextEntry(tail[len(value):])
		}
	}
}

// Unquoted returns the value of a JSON string, and any other JSON as it is. If it has escapes, it lives in room.
func Unquoted(value string, room *vector.Vector) string {
	if len(value) < 2 || value[0] != '"' {
		return value
	}
	if strings.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	plain, _ := jsontext.AppendUnquote(room.Room(len(value)), value) // it has been checked
	return room.Keep(plain)
}
