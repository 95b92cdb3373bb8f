package files

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// openVanishing makes a file that the system deletes when its handle is closed.
func openVanishing(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}

func copyOwner(*os.File, fs.FileInfo) {}

// isClosedPipe reports whether a write failed because its reader has gone.
func isClosedPipe(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}

func sameGroup(fs.FileInfo, fs.FileInfo) bool { return true }

func tryLock(*os.File) error { return errors.ErrUnsupported }
