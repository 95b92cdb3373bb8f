//go:build unix

package main

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// generate writes the inputs, unless they are there. The largest has the given number of rows.
func generate(folder string, rows int) {
	done := filepath.Join(folder, "done")
	if _, err := os.Stat(done); err == nil {
		return
	}
	check(os.MkdirAll(filepath.Join(folder, "small"), 0o777))
	check(os.MkdirAll(filepath.Join(folder, "parts"), 0o777))
	random := rand.New(rand.NewPCG(1, 1))
	keys := max(rows/10, 1)
	zipf := rand.NewZipf(random, 1.2, 1, uint64(keys))
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	write := func(name, header string, count int, line func(i int) string) {
		file := must(os.Create(filepath.Join(folder, name)))
		var packed io.WriteCloser = file
		if strings.HasSuffix(name, ".gz") {
			packed = must(gzip.NewWriterLevel(file, gzip.BestSpeed))
			defer func() { check(file.Close()) }()
		}
		out := bufio.NewWriter(packed)
		must(out.WriteString(header + "\n"))
		for i := range count {
			must(out.WriteString(line(i) + "\n"))
		}
		check(out.Flush())
		check(packed.Close())
	}
	code := func(key int) string { return fmt.Sprintf("k%015x", uint64(key)*0x9E3779B97F4A7C15>>4) }
	const factFields = "id,near,code,hot,kind,stamp,amount"
	fact := func(i int) string {
		return fmt.Sprintf("%d,%d,%s,%d,%s,%s,%d", i, i+random.IntN(1000), code(random.IntN(keys)), zipf.Uint64(),
			[]string{"ash", "birch", "cedar", "elm", "fir"}[random.IntN(5)], start.Add(time.Duration(random.IntN(3e7))*time.Second).Format(time.DateTime), random.IntN(1e5))
	}
	write("facts.csv", factFields, rows, fact)
	write("facts.csv.gz", factFields, rows, fact)
	for i := range 8 {
		write(fmt.Sprintf("parts/%d.csv.gz", i), factFields, rows/8, fact)
	}
	write("names.csv", "code,region", keys, func(i int) string { return fmt.Sprintf("%s,r%d", code(i+keys/20), random.IntN(50)) })
	for i := range min(keys, 2000) {
		write(fmt.Sprintf("small/%04d.csv", i), factFields, max(rows/20000, 1), fact)
	}
	columns := func(cell func(i int) string) string {
		cells := make([]string, 100)
		for i := range cells {
			cells[i] = cell(i)
		}
		return strings.Join(cells, ",")
	}
	write("wide.csv", columns(func(i int) string { return fmt.Sprint("c", i) }), rows/20, func(row int) string {
		return columns(func(i int) string {
			if i == 0 {
				return fmt.Sprint(row)
			}
			return fmt.Sprint(random.IntN(1e6))
		})
	})
	write("long.csv", "id,body", rows/100, func(i int) string {
		return fmt.Sprintf("%d,%s%s", i, strings.Repeat("the same start ", 20), strings.Repeat(code(random.Int()), 1+random.IntN(300)))
	})
	for _, name := range []string{"facts.csv.zst", "facts.jsonl", "facts.parquet", "facts.arrow"} {
		execute(folder, *binary, "-c", fmt.Sprintf("SELECT * FROM 'facts.csv' INTO '%s'", name))
	}
	check(os.WriteFile(done, nil, 0o666))
}
