package startup

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// ReleaseCode takes the program's own pages out of its resident memory. Starting touches 30 MiB of them, mostly of
// packages that a query never calls. Those that it needs come back from the system's cache.
func ReleaseCode() {
	program, _ := os.Executable()
	mappings, err := os.ReadFile("/proc/self/smaps")
	if err != nil || program == "" {
		return
	}
	var start, end uintptr
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case !strings.HasSuffix(fields[0], ":"): // the first line of a mapping
			start, end = 0, 0
			if strings.HasSuffix(line, " "+program+"\n") && !strings.Contains(fields[1], "w") {
				_, _ = fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			}
		case fields[0] == "Anonymous:" && fields[1] != "0", fields[0] == "Swap:" && fields[1] != "0": // it differs from the file
			start, end = 0, 0
		case fields[0] == "VmFlags:" && end > start: // the last line
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_DONTNEED)
		}
	}
}
