package zone

import (
	"archive/zip"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/diag"
)

func TestEveryZoneAgreesWithPackageTime(t *testing.T) {
	files := must(zip.NewReader(strings.NewReader(archive), int64(len(archive))))
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range embedded().names {
		z := Find(strings.ToUpper(name))
		location := must(time.LoadLocationFromTZData(name, must(fs.ReadFile(files, name))))
		var instants []int64
		for _, change := range z.byInstant.ends[:len(z.offsets)-1] {
			instants = append(instants, change-1, change, change+20*cycle-1, change+20*cycle)
		}
		for range 200 {
			instants = append(instants, random.Int64N(4*cycle)-cycle)
		}
		for _, instant := range instants {
			_, seconds := time.UnixMicro(instant).In(location).Zone()
			wall := instant + int64(seconds)*1_000_000
			first, last := z.Earliest(wall), z.Instant(wall)
			if z.WallClock(instant) != wall || z.WallClock(first) != wall || z.WallClock(last) != wall || instant != first && instant != last || first > last {
				t.Fatalf("%s at %s", name, time.UnixMicro(instant).UTC())
			}
		}
	}
}

func TestSkippedTimes(t *testing.T) {
	at := func(hour, minute int) int64 { return time.Date(2031, 3, 30, hour, minute, 0, 0, time.UTC).UnixMicro() }
	oslo := Find("Europe/Oslo")
	require.Equal(t, at(1, 30), oslo.Instant(at(2, 30)))
	require.Equal(t, at(1, 0), oslo.Earliest(at(2, 30)))
}

func TestSuggestions(t *testing.T) {
	const none = "name a region and a city, as in 'Europe/Oslo'"
	for name, hint := range map[string]string{
		"Europe/Olso": "did you mean 'Europe/Oslo'?", "oslo": "did you mean 'Europe/Oslo'?", "US/New York": "did you mean 'America/New_York'?",
		"GMT+2": none, "CEST": none, "": none, "Local": none,
	} {
		_, err := Load(name)
		var failure *diag.Error
		require.ErrorAs(t, err, &failure, name)
		require.Equal(t, hint, failure.Hint, name)
	}
}
