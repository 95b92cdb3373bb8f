// Package startup tunes Go's runtime, which a library may not, and then builds the grammar on another
// core while the command's other packages start. It is a package of its own because one starts as soon
// as its imports have.
package startup

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/mem"
)

// Cores is how many threads can run at once.
var Cores = runtime.GOMAXPROCS(0)

func init() {
	if os.Getenv("GOMAXPROCS") == "" {
		// With no processor idle, Go takes a worker's away at each read or write, and wakes a thread that finds no work.
		runtime.GOMAXPROCS(Cores + 1)
	}
	if mem.MayTuneCollector() {
		debug.SetGCPercent(mem.RoomyGCPercent) // until the budget is known
		growHeapInHugePages()
	}
	// Each builds about half of what most scripts need.
	go dsl.Parse("", "SELECT * FROM t")   //nolint:errcheck // only the grammar is wanted
	go dsl.ParseExpr("f(a) LIKE b::date") //nolint:errcheck // the same
}
