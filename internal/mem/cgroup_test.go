package mem

import (
	"math"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestTheLeastMemoryHighAboveTheProcessCounts(t *testing.T) {
	const none = math.MaxUint64
	for name, c := range map[string]struct {
		cgroup, mounted string
		highs           map[string]string
		want            uint64
	}{
		"its own":            {"0::/a/b\n", "/", map[string]string{"a/": "max", "a/b/": "300"}, 300},
		"a parent's":         {"0::/a/b\n", "/", map[string]string{"a/": "200", "a/b/": "300", "c/": "100"}, 200},
		"in a namespace":     {"0::/\n", "/", map[string]string{"": "400", "child/": "100"}, 400},
		"a part is mounted":  {"1:cpu:/x\n0::/pod/b\n", "/pod", map[string]string{"": "500", "b/": "450"}, 450},
		"another is mounted": {"0::/pods\n", "/pod", map[string]string{"": "500"}, none},
		"outside":            {"0::/../b\n", "/", map[string]string{"": "500"}, none},
		"no limit":           {"0::/a\n", "/", map[string]string{"a/": "max"}, none},
		"version 1":          {"10:memory:/a\n", "/", map[string]string{"a/": "100"}, none},
	} {
		root := fstest.MapFS{
			"proc/self/cgroup":    {Data: []byte(c.cgroup)},
			"proc/self/mountinfo": {Data: []byte("20 1 8:1 / / rw - ext4 /dev/a rw\n30 20 0:26 " + c.mounted + " /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n")},
		}
		for folder, high := range c.highs {
			root["sys/fs/cgroup/"+folder+"memory.high"] = &fstest.MapFile{Data: []byte(high + "\n")}
		}
		require.Equal(t, c.want, throttledAt(root), name)
	}
	require.Equal(t, uint64(none), throttledAt(fstest.MapFS{}))
}
