package mem

import (
	"io/fs"
	"math"
	"path"
	"strconv"
	"strings"
)

// throttledAt returns the least memory.high of the process's cgroup and those above it, where root has /proc.
// Linux kills nothing there, but slows the process to a crawl. Only version 2 of cgroups has it.
func throttledAt(root fs.FS) uint64 {
	least := uint64(math.MaxUint64)
	for _, folder := range cgroupFolders(root) {
		high, err := strconv.ParseUint(strings.TrimSpace(textOf(root, path.Join(folder, "memory.high"))), 10, 64)
		if err == nil { // it may be missing, or "max"
			least = min(least, high)
		}
	}
	return least
}

// cgroupFolders returns those of the process's cgroup and the ones above it, as far as they are mounted.
func cgroupFolders(root fs.FS) (folders []string) {
	_, own, found := strings.Cut("\n"+textOf(root, "/proc/self/cgroup"), "\n0::")
	own, _, _ = strings.Cut(own, "\n")
	if !found || strings.HasPrefix(own, "/..") { // the latter is outside the namespace
		return nil
	}
	for mount := range strings.Lines(textOf(root, "/proc/self/mountinfo")) {
		fields := strings.Fields(mount)
		if len(fields) < 5 || !strings.Contains(mount, " - cgroup2 ") {
			continue
		}
		mounted, folder := strings.TrimSuffix(fields[3], "/"), fields[4]
		below, isWithin := strings.CutPrefix(own+"/", mounted+"/")
		if !isWithin {
			continue
		}
		for name := range strings.SplitSeq(below, "/") {
			folders = append(folders, folder)
			folder = path.Join(folder, name)
		}
	}
	return folders
}

// textOf returns "" for a file that cannot be read.
func textOf(root fs.FS, name string) string {
	data, _ := fs.ReadFile(root, strings.TrimPrefix(name, "/"))
	return string(data)
}
