// Package startup tunes Go's runtime, which a library may not, and then builds the grammar on another
// core while the command's other packages start. It is a package of its own because one starts as soon
// as its imports have.
package startup

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/pql/pql/dsl"
)

// Cores is how many threads can run at once.
var Cores = runtime.GOMAXPROCS(0)

var tunesCollector = os.Getenv("GOGC") == ""

func init() {
	if os.Getenv("GOMAXPROCS") == "" {
		// With no processor idle, Go takes a worker's away at each read or write, and wakes a thread that finds no work.
		runtime.GOMAXPROCS(Cores + 1)
	}
	if tunesCollector {
		debug.SetGCPercent(400) // the heap is small, and most budgets have room for it to be collected less often
		growHeapInHugePages()
	}
	go dsl.Parse("", "SELECT 1") //nolint:errcheck // only the grammar is wanted
}

// FitCollector leaves less garbage if a budget has little room for it.
func FitCollector(budget int64) {
	switch {
	case !tunesCollector || budget >= 1<<30:
	case budget >= 128<<20:
		debug.SetGCPercent(100)
	default:
		debug.SetGCPercent(50)
	}
}
