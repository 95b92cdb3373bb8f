package table

import "context"

// Part is the rows in some bytes of one of a table's files.
type Part struct {
	File     int
	From, To int64
	// Line is the one at From, unless that is 0.
	Line int64
}

// Divisible is a table of files, whose parts different machines can scan.
type Divisible interface {
	Table
	FileSizes() []int64
	// Surveyor returns nil if the files can be cut at any byte.
	Surveyor() Surveyor
}

// Surveyor finds where the rows of text files end.
type Surveyor interface {
	// SurveyPart moves a part's end to that of a nearby row, and counts its line breaks. Unless the
	// part is known to start at a row, its start is first moved to a guess of one. If that guess is
	// right, it is where the part before ends. A file that cannot be cut is one part.
	SurveyPart(ctx context.Context, part Part, startsAtRow bool) (moved Part, lines int64, err error)
}
