//go:build unix && !linux

package mem

func askForHugePages([]byte) {}
