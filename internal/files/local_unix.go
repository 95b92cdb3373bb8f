//go:build unix

package files

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// openVanishing makes a file and takes away its name.
func openVanishing(name string) (*os.File, error) {
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(name); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// copyOwner gives a file the owner and group of another, as far as the user may.
func copyOwner(file *os.File, from fs.FileInfo) {
	if stat, ok := from.Sys().(*syscall.Stat_t); ok && file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid))
	}
}

// isClosedPipe reports whether a write failed because its reader has gone.
func isClosedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }

func sameGroup(a, b fs.FileInfo) bool {
	first, known := a.Sys().(*syscall.Stat_t)
	second, alsoKnown := b.Sys().(*syscall.Stat_t)
	return known && alsoKnown && first.Gid == second.Gid
}

// tryLock takes a lock that lasts until the file is closed or the process ends.
func tryLock(file *os.File) error {
	switch err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
	case err == nil:
		return nil
	case errors.Is(err, syscall.EWOULDBLOCK), errors.Is(err, syscall.EINTR):
		return ErrLocked
	}
	return errors.ErrUnsupported
}
