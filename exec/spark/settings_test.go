package spark

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/casefile"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
)

func TestPropertiesAreReadAsJavaReadsThem(t *testing.T) {
	text := "# a=1\\\n  a  2 \r\n!b 1\nb=x=y\nc : 3\nd 1\nd 4\\\n   5\ne\nf c:\\\\\ng 6\\"
	require.Equal(t, map[string]string{"a": "2", "b": "x=y", "c": "3", "d": "45", "e": "", "f": `c:\\`, "g": "6"}, readProperties(text))
}

func TestPagesKeepUnderTheLimitOnResults(t *testing.T) {
	for limit, want := range map[string]int64{
		"": 32 * mem.MiB, "0": 32 * mem.MiB, "4g": 32 * mem.MiB, "8MB": 2 * mem.MiB, "40000": 10_000, "1": mem.KiB, "1.5g": 32 * mem.MiB, "99999999999p": 32 * mem.MiB,
	} {
		require.Equal(t, want, settings{defaults: "spark.driver.maxResultSize " + limit}.pageBytes(), limit)
	}
}

func TestContainersGetRoomForTasks(t *testing.T) {
	for name, c := range map[string]struct {
		settings
		overhead string
		notices  int
	}{
		"no containers":     {settings{master: "spark://host:7077"}, "", 0},
		"one task":          {settings{master: "yarn"}, "2944m", 0},
		"several":           {settings{"k8s://host", map[string]string{"spark.task.cpus": "2"}, "spark.executor.cores 8\nspark.executor.memory 10g"}, "11264m", 0},
		"a small default":   {settings{"yarn", nil, memoryOverhead + " 1024"}, "2944m", 1},
		"a large default":   {settings{"yarn", nil, memoryOverhead + " 3g"}, "", 0},
		"the user's choice": {settings{"yarn", map[string]string{memoryOverhead: "2g"}, ""}, "", 0},
	} {
		notices := 0
		added, err := c.roomForTasks(2*mem.GiB, func(string) { notices++ })
		require.NoError(t, err, name)
		require.Equal(t, c.overhead, added[memoryOverhead], name)
		require.Equal(t, c.notices, notices, name)
	}
}

func TestTooSmallAnOverheadIsRefusedWithOneThatWorks(t *testing.T) {
	s := settings{master: "yarn", given: map[string]string{memoryOverhead: "3g", "spark.executor.cores": "2"}}
	_, err := s.roomForTasks(2*mem.GiB, nil)
	require.ErrorIs(t, err, diag.ErrBudget)
	require.ErrorContains(t, err, "2 × 2GiB")
	casefile.RequireHint(t, err, "make it 5504m, or leave it out, or give tasks a smaller memory budget")
	s.given[memoryOverhead] = "5504m"
	_, err = s.roomForTasks(2*mem.GiB, nil)
	require.NoError(t, err)
}
