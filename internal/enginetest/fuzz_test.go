package enginetest

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/diag"
)

var fuzzedFiles = map[string]string{
	"one.csv":    "k\n1\n",
	"map.csv":    "short,canonical\nb.io,beta\na.io,\n",
	"hits.csv":   "url,timestamp,ip\nb.io,30,x\na.io,,y\nb.io,4,z\n",
	"prices.csv": "item,price,day\ntea,3.50,2031-01-01\njam,5.25,\n",
	"orders.csv": "item,day,qty,at,ok,x\ntea,3,10,2031-05-04 10:00:00,true,1.5\n,1,-9223372036854775808,,,1e300\n",
	"tags.csv":   "city,day,tag,n,none,odd\nOslo,1,ski,5,,1\nBern,1,ski,1,,n/a\n",
}

// FuzzScript checks that any script is parsed, planned and run without a panic.
func FuzzScript(f *testing.F) {
	paths, _ := filepath.Glob("testdata/cases/*.txt")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(f, err)
		for _, match := range regexp.MustCompile(`(?s)-- q\.pql --\n(.*?)\n--`).FindAllSubmatch(text, -1) {
			f.Add(string(match[1]))
		}
	}
	for _, c := range expressionCases(f) {
		f.Add("FROM 'orders.csv' GROUP BY item EMIT " + c.text + " FOR EACH orders")
	}
	for _, script := range []string{
		"#!/usr/bin/env pql\nDEFAULT $name = 'one'; ASSERT (SELECT max(k) FROM $name || '.csv') BETWEEN 0 AND 1 AS 'k of ' || $name",
		"ASSERT EMPTY (FROM 'hits.csv' GROUP BY url EMIT url, count(*) FOR EACH GROUP HAVING count(*) > 1)",
		"SOURCE p (price double NOT NULL, *, tax int DEFAULT 0) FROM ('pri' || lower('CES')) || '.csv' WITH (skip = 1 - 1); FROM p",
		"DEFAULT $p = '*'; SELECT * FROM concat('o', $p, '.csv') AS o JOIN CASE WHEN current_date IS NULL THEN 'x' ELSE 'map.csv' END ON true",
	} {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		_, err := setup{threads: 1}.run(t, fuzzedFiles, script)
		require.NotErrorIs(t, err, diag.ErrInternal)
		if err != nil {
			require.NotEmpty(t, diag.Render(err))
		}
	})
}
