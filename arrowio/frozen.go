package arrowio

import (
	"github.com/pql/pql/arrowio/internal/dataset"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/table"
)

// Frozen is a table's files and types, as one process found them for others.
type Frozen struct {
	Files    []files.Info
	Manifest *dataset.Manifest
	Types    []byte
}

func (f *Frozen) listing() dataset.Listing {
	listing := dataset.Listing{Manifest: f.Manifest}
	for _, info := range f.Files {
		listing.Entries = append(listing.Entries, files.Entry{Name: info.Path, Info: info})
	}
	return listing
}

// Freeze returns what [Open] needs to give the same table again. All the files must be regular.
func (t *Table) Freeze() (frozen Frozen, err error) {
	frozen.Manifest = t.Manifest
	for _, entry := range t.Entries {
		frozen.Files = append(frozen.Files, entry.Portable())
	}
	if inferred, ok := t.stored.(interface{ FreezeTypes() ([]byte, error) }); ok {
		frozen.Types, err = inferred.FreezeTypes()
	}
	return frozen, err
}

// FileSizes returns the size of each file. All must be regular.
func (t *Table) FileSizes() []int64 {
	sizes := make([]int64, len(t.Entries))
	for i, entry := range t.Entries {
		sizes[i] = entry.Info.Size()
	}
	return sizes
}

// Surveyor returns nil unless the files are text.
func (t *Table) Surveyor() table.Surveyor {
	text, _ := t.stored.(table.Surveyor)
	return text
}
