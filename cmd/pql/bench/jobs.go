//go:build unix

package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
)

// job is one task, as each engine would be given it.
type job struct {
	name    string
	sql     string // for DuckDB, unless it is "", and for PQL unless pql is set
	pql     string
	polars  string // or "" if Polars is not run
	ordered bool   // the order of the rows is checked too
	into    string // the output, if it is not CSV
	piped   string // a file to send to standard input
}

func (j job) output() string { return cmp.Or(j.into, "out.csv") }
func (j job) script() string { return fmt.Sprintf("%s INTO '%s'", cmp.Or(j.pql, j.sql), j.output()) }
func (j job) duckDB() string { return strings.ReplaceAll(j.sql, "'-'", "read_csv('/dev/stdin')") }

// withoutDuckDB is for a format that DuckDB needs an extension for.
func (j job) withoutDuckDB() job {
	j.pql = j.sql
	j.sql = ""
	return j
}

// onParquet returns the job over Parquet, where no peer is held back by parsing text.
func (j job) onParquet() job {
	j.name += ", Parquet"
	j.sql = strings.ReplaceAll(j.sql, "facts.csv", "facts.parquet")
	if rest, ok := strings.CutPrefix(j.polars, "f"); ok {
		j.polars = "(f := pl.scan_parquet('facts.parquet'))" + rest
	}
	return j
}

// python returns a script that prints its own seconds, which leave out the start of Python and Polars.
func (j job) python() string {
	sink := map[string]string{".csv": "csv", ".jsonl": "ndjson", ".parquet": "parquet", ".arrow": "ipc"}[filepath.Ext(j.output())]
	return fmt.Sprintf(`import polars as pl, time
c, csv, start = pl.col, pl.scan_csv, time.perf_counter()
f = csv('facts.csv')
(%s).sink_%s('%s')
print(time.perf_counter() - start)`, j.polars, sink, j.output())
}

func reading(name, path, scan string) job {
	return job{
		name: "read " + name, sql: fmt.Sprintf("SELECT kind, sum(amount) AS total, max(code) AS last FROM '%s' GROUP BY kind", path),
		polars: fmt.Sprintf("%s('%s').group_by('kind').agg(c('amount').sum(), c('code').max())", scan, path),
	}
}

func writing(name, path string) job {
	return job{name: "write " + name, sql: "SELECT id, code, kind, amount FROM 'facts.parquet'", polars: "pl.scan_parquet('facts.parquet').select('id', 'code', 'kind', 'amount')", ordered: true, into: path}
}

var (
	topTen = job{name: "top ten", ordered: true, sql: "SELECT id, code FROM 'facts.csv' ORDER BY amount DESC, id LIMIT 10", polars: "f.sort('amount', 'id', descending=[True, False]).head(10).select('id', 'code')"}
	share  = job{
		name: "share of a total", sql: "SELECT id, amount * 1000000000 // sum(amount) OVER (PARTITION BY kind) AS share FROM 'facts.csv'",
		polars: "f.select('id', c('amount') * 1000000000 // c('amount').sum().over('kind'))",
	}
	distinct = job{name: "count distinct", sql: "SELECT kind, count(DISTINCT amount) AS n FROM 'facts.csv' GROUP BY kind", polars: "f.group_by('kind').agg(c('amount').n_unique())"}
	median   = job{name: "median", sql: "SELECT kind, median(amount) AS middle FROM 'facts.csv' GROUP BY kind", polars: "f.group_by('kind').agg(c('amount').median())"}
	pattern  = job{name: "regular expression", ordered: true, sql: "SELECT id FROM 'facts.csv' WHERE regexp_matches(code, 'a[0-9]+f$')", polars: "f.filter(c('code').str.contains('a[0-9]+f$')).select('id')"}
)

var jobs = []job{
	{
		name: "co-group, text key", ordered: true,
		pql:    "FROM 'names.csv' JOIN 'facts.csv' GROUP BY code ORDER BY code, SCHEMA, facts.stamp EMIT code, region, id FOR EACH facts",
		sql:    "SELECT code, region, id FROM 'facts.csv' LEFT JOIN 'names.csv' USING (code) ORDER BY code, stamp, id",
		polars: "f.join(csv('names.csv'), on='code', how='left').sort('code', 'stamp', 'id').select('code', 'region', 'id')",
	},
	{name: "sort, skewed key", ordered: true, sql: "SELECT hot, id, code FROM 'facts.csv' ORDER BY hot, id DESC", polars: "f.select('hot', 'id', 'code').sort('hot', 'id', descending=[False, True])"},
	{name: "sort, nearly sorted", ordered: true, sql: "SELECT near, id, kind FROM 'facts.csv' ORDER BY near, id", polars: "f.select('near', 'id', 'kind').sort('near', 'id')"},
	{name: "sort, wide rows", ordered: true, sql: "SELECT * FROM 'wide.csv' ORDER BY c1, c0", polars: "csv('wide.csv').sort('c1', 'c0')"},
	{name: "sort, long text", ordered: true, sql: "SELECT * FROM 'long.csv' ORDER BY body, id", polars: "csv('long.csv').sort('body', 'id')"},
	topTen,
	{name: "filter", ordered: true, sql: "SELECT id, upper(kind) AS kind FROM 'facts.csv' WHERE code LIKE '%ab%'", polars: "f.filter(c('code').str.contains('ab', literal=True)).select('id', c('kind').str.to_uppercase())"},
	{name: "many groups", sql: "SELECT code, count(*) AS n, max(amount) AS most FROM 'facts.csv' GROUP BY code", polars: "f.group_by('code').agg(pl.len(), c('amount').max())"},
	distinct,
	{name: "join, text key", sql: "SELECT id, region FROM 'facts.csv' JOIN 'names.csv' USING (code)", polars: "f.join(csv('names.csv'), on='code').select('id', 'region')"},
	{name: "join, both large", sql: "SELECT a.id, b.amount FROM 'facts.csv' AS a JOIN 'facts.csv' AS b ON a.near = b.id", polars: "f.join(f, left_on='near', right_on='id').select('id', 'amount_right')"},
	{name: "except", sql: "SELECT id FROM 'facts.csv' EXCEPT SELECT near FROM 'facts.csv'", polars: "f.select('id').unique().join(f.select('near'), left_on='id', right_on='near', how='anti')"},
	{
		name: "sliding window", sql: "SELECT id, max(amount) OVER (PARTITION BY hot ORDER BY id ROWS 99 PRECEDING) AS most FROM 'facts.csv'",
		polars: "f.select('id', c('amount').rolling_max(100, min_samples=1).over('hot', order_by='id'))",
	},
	{name: "running total", sql: "SELECT id, sum(amount) OVER (ORDER BY id) AS total FROM 'facts.csv'", polars: "f.sort('id').select('id', c('amount').cum_sum())"},
	share,
	median,
	{name: "best of each", sql: "SELECT kind, arg_max(code, id) AS last FROM 'facts.csv' GROUP BY kind", polars: "f.group_by('kind').agg(c('code').get(c('id').arg_max()))"},
	{
		name: "join, after a filter", sql: "SELECT a.id, b.amount FROM 'facts.csv' AS a JOIN 'facts.csv' AS b ON a.near = b.id WHERE b.amount < 2000",
		polars: "f.join(f.filter(c('amount') < 2000), left_on='near', right_on='id').select('id', 'amount_right')",
	},
	{
		name: "format times", ordered: true, sql: "SELECT id, strftime(stamp, '%d/%m %H') AS hour FROM 'facts.csv'",
		polars: "f.select('id', c('stamp').str.to_datetime().dt.strftime('%d/%m %H'))",
	},
	pattern,
	{name: "find in Parquet", ordered: true, sql: "SELECT id, code, hot, kind FROM 'facts.parquet' WHERE amount = 777", polars: "pl.scan_parquet('facts.parquet').filter(c('amount') == 777).select('id', 'code', 'hot', 'kind')"},
	topTen.onParquet(),
	share.onParquet(),
	median.onParquet(),
	pattern.onParquet(),
	distinct.onParquet(),
	job{
		name: "by month and hour", sql: "SELECT month(stamp) AS m, hour(stamp) AS h, count(*) AS n FROM 'facts.csv' GROUP BY m, h",
		polars: "f.group_by(m=c('stamp').dt.month(), h=c('stamp').dt.hour()).len()",
	}.onParquet(),
	job{
		name: "top two of each", sql: "SELECT near // 100 AS bin, id FROM 'facts.csv' QUALIFY row_number() OVER (PARTITION BY near // 100 ORDER BY amount DESC, id) <= 2",
		polars: "f.group_by((c('near') // 100).alias('bin')).agg(c('id').top_k_by(['amount', 'id'], 2, reverse=[False, True])).explode('id', empty_as_null=False)",
	}.onParquet(),
	job{
		name: "sums of money", sql: `SELECT upper(kind) AS kind, sum(price) AS gross, sum(price * 0.95) AS net, sum(CASE WHEN kind IN ('ash', 'elm') THEN price END) AS hard
			FROM (SELECT kind, amount::decimal(15, 0) * 0.01 AS price FROM 'facts.csv') GROUP BY upper(kind)`,
	}.onParquet(),
	job{
		name: "join, either condition", sql: `SELECT region, count(*) AS n FROM 'facts.csv' JOIN 'names.csv' USING (code)
			WHERE (kind = 'ash' AND region = 'r1') OR (kind = 'elm' AND region IN ('r2', 'r3')) GROUP BY region`,
		polars: "f.join(csv('names.csv'), on='code').filter((c('kind') == 'ash') & (c('region') == 'r1') | (c('kind') == 'elm') & c('region').is_in(['r2', 'r3'])).group_by('region').len()",
	}.onParquet(),
	job{
		name: "join, then IN", sql: "SELECT id, region FROM 'facts.csv' JOIN 'names.csv' AS n USING (code) WHERE n.code IN (SELECT code FROM 'facts.csv' WHERE amount = 777)",
	}.onParquet(),
	job{
		name: "full join", sql: "SELECT count(a.id) AS l, count(b.amount) AS r FROM 'facts.csv' AS a FULL JOIN 'facts.csv' AS b ON a.near = b.id",
		polars: "f.join(f, left_on='near', right_on='id', how='full').select(c('id').count(), c('amount_right').count())",
	}.onParquet(),
	job{
		name: "left join from few", sql: `SELECT a.id, count(b.amount) AS n FROM (SELECT id FROM 'facts.csv' LIMIT 50000) AS a
			LEFT JOIN 'facts.csv' AS b ON a.id = b.hot GROUP BY a.id`,
		polars: "f.select('id').head(50000).join(f, left_on='id', right_on='hot', how='left').group_by('id').agg(c('amount').count())",
	}.onParquet(),
	job{
		name: "join on ranges", sql: `SELECT low, count(*) AS n FROM 'facts.csv'
			JOIN (SELECT id * 100 AS low FROM 'facts.csv' LIMIT 1000) ON amount BETWEEN low AND low + 60 GROUP BY low`,
		polars: "f.select('amount').join_where(f.head(1000).select(low=c('id') * 100, high=c('id') * 100 + 60), c('amount') >= c('low'), c('amount') <= c('high')).group_by('low').len()",
	}.onParquet(),
	job{
		name: "groups used twice", sql: `WITH t AS (SELECT amount, count(*) AS n FROM 'facts.csv' GROUP BY amount)
			SELECT amount FROM t WHERE n = (SELECT max(n) FROM t)`,
		polars: "f.group_by('amount').len().filter(c('len') == c('len').max()).select('amount')",
	}.onParquet(),
	job{
		name: "powers", sql: "SELECT sum(floor(pow(amount, 0.3) + ln(amount + 2))::bigint) AS total FROM 'facts.csv'",
		polars: "f.select((c('amount').pow(0.3) + (c('amount') + 2).log()).floor().cast(pl.Int64).sum())",
	}.onParquet(),
	reading("CSV", "facts.csv", "csv"),
	reading("gzip", "facts.csv.gz", "csv"),
	reading("gzip parts", "parts/*.csv.gz", "csv"),
	reading("zstd", "facts.csv.zst", "csv"),
	reading("small files", "small/*.csv", "csv"),
	reading("JSON lines", "facts.jsonl", "pl.scan_ndjson"),
	reading("Parquet", "facts.parquet", "pl.scan_parquet"),
	reading("Arrow", "facts.arrow", "pl.scan_ipc").withoutDuckDB(),
	{name: "read a pipe", sql: reading("", "-", "").sql, piped: "facts.csv"},
	writing("CSV", ""),
	writing("JSON lines", "out.jsonl"),
	writing("Parquet", "out.parquet"),
	writing("Arrow", "out.arrow").withoutDuckDB(),
}
