package files

import (
	"os"
	"strings"
)

// Home returns the user's home folder, or "" if there is none or the system does not lead to it.
func Home(system System) string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	own, err := os.Stat(home)
	if err != nil {
		return ""
	}
	if reached, err := system.Stat(home); err != nil || !os.SameFile(own, reached) {
		return ""
	}
	return home
}

// ExpandHome replaces the ~ that is a path's whole first part, unless home returns "". It calls that only for such a path.
func ExpandHome(path string, home func() string) string {
	rest, found := strings.CutPrefix(path, "~")
	if !found || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path
	}
	if folder := home(); folder != "" {
		return folder + rest
	}
	return path
}
