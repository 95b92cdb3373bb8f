package dataset

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// refuseTable refuses a folder in which a log says which files count. The others hold rows that were deleted or changed.
func refuseTable(system files.System, folder string, children []fs.DirEntry) error {
	for _, child := range children {
		switch child.Name() {
		case "_delta_log":
			return notPlain(folder, "a Delta Lake")
		case ".hoodie":
			return notPlain(folder, "a Hudi")
		case "metadata":
			if err := refuseIceberg(system, folder); err != nil {
				return err
			}
		}
	}
	return nil
}

func refuseIceberg(system files.System, folder string) error {
	metadata := files.Join(folder, "metadata")
	children, err := system.ReadDir(metadata)
	if files.IsOutage(metadata, err) { // else mostly there is no such folder
		return files.Error(err, "list", metadata)
	}
	if slices.ContainsFunc(children, func(child fs.DirEntry) bool { return strings.Contains(child.Name(), ".metadata.json") }) {
		return notPlain(folder, "an Iceberg")
	}
	return nil
}

func notPlain(folder, kind string) error {
	return diag.Data(diag.Place{File: files.FolderName(folder)}, "this is %s table, and its files may hold rows that it has deleted or changed", kind).
		WithHint("export it to plain Parquet with a program that reads its log")
}
