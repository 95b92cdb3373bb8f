package files

import (
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

const descriptors = "/proc/self/fd/"

// openUnnamed makes a file that is in no folder's listing, and so is gone however the process ends.
func openUnnamed(folder string, mode fs.FileMode) (*os.File, error) {
	if _, err := os.Stat(descriptors); err != nil { // giveName needs it
		return nil, err
	}
	return os.OpenFile(folder, os.O_RDWR|unix.O_TMPFILE, mode)
}

func giveName(file *os.File, name string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptors+strconv.Itoa(int(file.Fd())), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}

// exchange swaps two names in one step.
func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

func punchHole(file *os.File, offset, size int64) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size) // else it goes with the file
}

func readAhead(file *os.File, offset, size int64) {
	const step = 128 << 10 // a call fetches no more than the disk's own read-ahead, which may be this small
	for end := offset + size; offset < end; offset += step {
		_ = unix.Fadvise(int(file.Fd()), offset, step, unix.FADV_WILLNEED) // else the read itself waits
	}
}

func startFlush(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE) // a failure comes again at the sync
}

const accessList, defaultAccessList = "system.posix_acl_access", "system.posix_acl_default"

func hasAccessList(name string) bool {
	size, err := unix.Getxattr(name, accessList, nil)
	return err == nil && size > 0
}

func inheritsAccessList(file *os.File) bool {
	size, err := unix.Fgetxattr(int(file.Fd()), accessList, nil)
	return err == nil && size > 0
}

// copyAttributes gives a file the access lists and security label of another, and no list that it inherited.
// Other attributes describe the old contents.
func copyAttributes(file *os.File, from string) error {
	const largest = 64 << 10
	value, descriptor := make([]byte, largest), int(file.Fd())
	for _, name := range []string{accessList, defaultAccessList, "system.nfs4_acl", "security.selinux"} {
		size, err := unix.Getxattr(from, name, value)
		if err != nil || size == 0 {
			if name == accessList || name == defaultAccessList {
				_ = unix.Fremovexattr(descriptor, name) // mostly there is none
			}
			continue
		}
		if err := unix.Fsetxattr(descriptor, name, value[:size], 0); err != nil && name != "security.selinux" { // which policy may forbid
			return fmt.Errorf("its access list cannot be kept: %w", err)
		}
	}
	return nil
}
