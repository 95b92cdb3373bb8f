//go:build !unix

package editor

import "time"

const hasJobControl = false

func stopJob() {}

// inputArrives never says so, since a console also wakes its reader for events that are not keys.
func inputArrives(time.Duration) bool { return false }
