//go:build !linux

package startup

// ReleaseCode does nothing here.
func ReleaseCode() {}
