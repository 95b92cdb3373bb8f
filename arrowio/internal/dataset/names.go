package dataset

import (
	"crypto/rand"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/pql/pql/internal/files"
)

const (
	manifestName = files.MarkerPrefix + "json"
	// swappedName is the marker of a Parquet folder that was swapped in whole. Such a folder holds nothing random.
	swappedName = files.MarkerPrefix + "whole"
	// incompleteName marks a folder of version 1 on S3 whose replacement was cut short.
	incompleteName = files.MarkerPrefix + "incomplete"
)

// newWriteName returns the name of one write to a folder. It sorts after those that the folder has seen.
func newWriteName(latest int) string {
	return fmt.Sprintf("w%07d-%s", latest+1, strings.ToLower(rand.Text()[:10]))
}

// newClaimName returns that of a marker which sorts before those of all writes.
func newClaimName() string { return files.MarkerPrefix + newWriteName(-1) }

const writePattern = `w(\d{7,})-[a-z2-7]{10}`

var (
	markerPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^_pql\.` + writePattern + `$`) })
	// A part of version 1 on S3 has eight letters after its number.
	partPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^part-(?:(` + writePattern + `)-)?\d{5,}(?:\.[a-z2-7]{8})?(\.[^.]+)(?:\.gz|\.zst)?$`)
	})
)

// PartName returns the name of one of so many files of a write, up to its extension. Names sort as their numbers do.
func PartName(write string, number, count int) string {
	return fmt.Sprintf("part-%s-%0*d", write, max(5, len(strconv.Itoa(count-1))), number)
}

// partName is what a file's name tells.
type partName struct {
	write     string // or "" if the name is plain
	sequence  int
	extension string
}

func parsePartName(file string) (name partName, ok bool) {
	match := partPattern().FindStringSubmatch(path.Base(file))
	if match == nil {
		return name, false
	}
	sequence, _ := strconv.Atoi(match[2]) // 0 if there is none
	return partName{match[1], sequence, match[3]}, true
}

// plainName returns a part's path without the name of its write, which a folder of one write has no need of.
func plainName(within, write string) string {
	return strings.Replace(within, "part-"+write+"-", "part-", 1)
}
