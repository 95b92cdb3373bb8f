package enginetest

import (
	"context"
	"errors"
	"flag"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

func TestMain(m *testing.M) {
	// Property tests are seeded, unless -rapid.seed=0 asks for new cases.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	if _, err := os.Stat("go.mod"); err != nil && os.Chdir("../..") != nil { // a fuzzer's workers start there
		panic("cannot enter the top folder")
	}
	// The heap is small and its garbage is not, so by default the collector would take half of the time.
	debug.SetGCPercent(1000)
	debug.SetMemoryLimit(mem.GiB)
	runtime.MemProfileRate = 0 // unless a flag asks for a profile
	flag.Parse()
	if flag.Lookup("test.fuzz").Value.String() != "" {
		os.Exit(m.Run()) // the fuzzer leaves a goroutine of its own
	}
	goleak.VerifyTestMain(m)
}

var background = context.Background()

func filesOf(texts map[string]string) files.System {
	system := fstest.MapFS{}
	for name, text := range texts {
		system[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files.ReadOnly(system)
}

// setup is one way to run a script. They must all give the same result.
type setup struct {
	threads, morselBytes, rangeBytes int
	spills                           bool
	sliceBytes                       int64 // if it is on a cluster
}

func (s setup) open(t require.TestingT, options pql.Options) *pql.Engine {
	options.Threads, options.Memory = s.threads, 512*mem.MiB
	if s.spills {
		options.Memory = mem.LeastLimit
	}
	if s.sliceBytes > 0 {
		options.Spark = &pql.Spark{Master: "a stand-in", SliceBytes: s.sliceBytes}
	}
	engine, err := pql.Open(options)
	require.NoError(t, err)
	standInForSpark(engine, func(blocks [][]byte) [][]byte { return blocks })
	if s.morselBytes > 0 {
		s.shrink(engine)
	}
	return engine
}

// run returns what a script prints.
func (s setup) run(t require.TestingT, texts map[string]string, text string) (string, error) {
	var out strings.Builder
	engine := s.open(t, pql.Options{FS: filesOf(texts), Stdin: strings.NewReader(texts["-"]), Stdout: &out})
	err := runText(background, engine, text)
	require.Zero(t, heldBy(engine))
	return out.String(), err
}

func runText(ctx context.Context, engine *pql.Engine, text string) error {
	return engine.Run(ctx, pql.Text(text))
}
