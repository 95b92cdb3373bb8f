//go:build !linux

package mem

func askForHugePages([]byte) {}
