package files_test

import (
	"errors"
	"fmt"
	"io/fs"
	"testing/fstest"

	"github.com/pql/pql/arrowio/files"
)

// Any fs.FS, such as an embed.FS, can be an engine's Options.FS.
func ExampleReadOnly() {
	system := files.ReadOnly(fstest.MapFS{"towns.csv": {Data: []byte("town\nOslo\n")}})

	text, err := fs.ReadFile(system, "towns.csv")
	fmt.Printf("%q %v\n", text, err)
	_, err = system.Draft("towns.csv")
	fmt.Println(errors.Is(err, fs.ErrPermission))
	// Output:
	// "town\nOslo\n" <nil>
	// true
}
