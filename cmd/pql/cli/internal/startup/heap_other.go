//go:build !linux

package startup

func growHeapInHugePages() {}
