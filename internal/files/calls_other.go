//go:build !linux

package files

import (
	"errors"
	"io/fs"
	"os"
)

func openUnnamed(string, fs.FileMode) (*os.File, error) { return nil, errors.ErrUnsupported }

func giveName(*os.File, string) error { return errors.ErrUnsupported }

func exchange(string, string) error { return errors.ErrUnsupported }

func punchHole(*os.File, int64, int64) {}

func readAhead(*os.File, int64, int64) {}

func hasAccessList(string) bool             { return false }
func inheritsAccessList(*os.File) bool      { return false }
func copyAttributes(*os.File, string) error { return nil }

func startFlush(*os.File, int64, int64) {}
