package files

import (
	"io/fs"
	"os"
)

const groupBits, otherBits fs.FileMode = 0o070, 0o007

// copyAccess gives a file or folder the owner, permissions and access lists of the one that it replaces. If it
// cannot have that one's group, its own gets no more than everyone does.
func copyAccess(file *os.File, oldName string, old fs.FileInfo) error {
	copyOwner(file, old)
	if err := copyAttributes(file, oldName); err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	mode := old.Mode().Perm()
	if old.IsDir() {
		mode |= old.Mode() & (fs.ModeSetgid | fs.ModeSticky)
	}
	if !sameGroup(info, old) {
		mode = mode&^groupBits | mode&(mode&otherBits<<3)
	}
	return chmod(file, info, mode)
}

// copyAccessByName is copyAccess if there is an old one.
func copyAccessByName(name, oldName string) error {
	old, err := os.Stat(oldName)
	if err != nil {
		return nil // there is nothing to copy
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // nothing is written through it
	return copyAccess(file, oldName, old)
}

// restrictAccess takes from a file's group and others all that they may not do with each source.
func restrictAccess(file *os.File, sources []Entry) error {
	if sources == nil {
		return nil
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	mode := info.Mode().Perm()
	for _, source := range sources {
		var allowed fs.FileMode
		if source.IsRegular() && !hasAccessList(source.Name) {
			allowed = source.Info.Mode().Perm()
			// The group's bits are also the most that an access list grants.
			if !sameGroup(info, source.Info) || inheritsAccessList(file) {
				allowed = allowed&^groupBits | allowed&(allowed&otherBits<<3)
			}
		}
		mode &= allowed | ^(groupBits | otherBits)
	}
	return chmod(file, info, mode)
}

// chmod makes no call that changes nothing, since some file systems refuse all.
func chmod(file *os.File, now fs.FileInfo, mode fs.FileMode) error {
	if now.Mode()&^fs.ModeType == mode {
		return nil
	}
	return file.Chmod(mode)
}
