package editor

import (
	"bufio"
	"encoding/json"

	"github.com/reeflective/readline"
)

// history is the library's file of JSON lines, which only its owner can read.
type history struct{ readline.History }

func openHistory(path string) history {
	file, _ := readline.NewHistoryFromFile(path) // that there is none yet is no fault
	return history{file}
}

// Write leaves out a text whose line the library could not read back, since that would hide all later ones.
func (h history) Write(text string) (int, error) {
	const otherFields = 100
	if encoded, err := json.Marshal(text); err != nil || len(encoded)+otherFields > bufio.MaxScanTokenSize {
		return h.Len(), err
	}
	return h.History.Write(text)
}
