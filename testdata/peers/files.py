"""Checks that DuckDB, Polars and pyarrow read what pql writes, and that pql reads what they write: files.py PQL"""

import datetime as dt
import decimal
import os
import random
import subprocess
import sys
import tempfile
import warnings

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset as ds
import pyarrow.feather
import pyarrow.json
import pyarrow.parquet as pq

warnings.simplefilter("ignore", FutureWarning)
PQL = os.path.abspath(sys.argv[1])
ROWS = 300_000
rng = random.Random(1)


def column(make, typ):
    choices = [None if rng.random() < 0.1 else make() for _ in range(997)]
    return pa.array(choices, typ).take(pa.array([rng.randrange(997) for _ in range(ROWS)]))


def moment():
    return dt.datetime(1960, 1, 1) + dt.timedelta(microseconds=rng.randrange(3 * 10**15))


def text():
    return "x" + "".join(rng.choice('ab ,"\n\té😀\\') for _ in range(rng.randrange(8))) + "y"


FLAT = {
    "id": pa.array(range(ROWS), pa.int64()),
    "word": pa.array([f"w{i:07d}" for i in range(ROWS)]),
    "ok": column(lambda: rng.random() < 0.5, pa.bool_()),
    "big": column(lambda: rng.randrange(-(2**63), 2**63), pa.int64()),
    "x": column(lambda: rng.uniform(-1e6, 1e6), pa.float64()),
    "s": column(text, pa.string()),
}
TYPED = {
    "small": column(lambda: rng.randrange(-(2**31), 2**31), pa.int32()),
    "single": column(lambda: rng.randrange(-999, 999) / 8, pa.float32()),
    "money": column(lambda: decimal.Decimal(rng.randrange(-(10**9), 10**9)).scaleb(-2), pa.decimal128(12, 2)),
    "wide": column(lambda: decimal.Decimal(rng.randrange(-(10**27), 10**27)).scaleb(-5), pa.decimal128(30, 5)),
    "day": column(lambda: moment().date(), pa.date32()),
    "stamp": column(moment, pa.timestamp("us")),
    "instant": column(moment, pa.timestamp("us", "UTC")),
    "late": pa.array([None] * (ROWS - 5) + list(range(5)), pa.int64()),
    "early": pa.array(["same"] * 2000 + [None] * (ROWS - 2000)),
    "raw": column(lambda: rng.randbytes(3), pa.binary()),
}
NESTED = {
    "list": column(lambda: [rng.choice([None, 1, 2]) for _ in range(rng.randrange(3))], pa.list_(pa.int64())),
    "pair": column(lambda: {"b": rng.choice([None, text()]), "a": [text()]}, pa.struct([("b", pa.string()), ("a", pa.list_(pa.string()))])),
}
TABLES = {"csv": pa.table(FLAT), "json": pa.table(FLAT | NESTED), "binary": pa.table(FLAT | TYPED | NESTED)}
passed = failed = 0


def pql(script):
    subprocess.run([PQL, "-c", script], check=True)


def check(what, read, want):
    global passed, failed
    try:
        got = read().select(want.column_names).cast(want.schema).sort_by("id")
        wrong = [name for name in want.column_names if not got[name].equals(want[name])]
    except Exception as error:
        wrong = repr(error)
    if wrong:
        print(f"FAIL {what}: {wrong}")
    passed, failed = passed + (not wrong), failed + bool(wrong)


def duck(sql):
    return duckdb.sql(sql).to_arrow_table()


def arrow_csv(path, delimiter=","):
    return pa.csv.read_csv(path, parse_options=pa.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
                           convert_options=pa.csv.ConvertOptions(strings_can_be_null=True))


def through_pql(path):
    pql(f"FROM '{path}' GROUP BY id INTO 'back.arrow'")
    return pa.feather.read_table("back.arrow")


def peers_read_ours():
    for kind, table in TABLES.items():
        pa.feather.write_feather(table, f"{kind}.arrow")
    for kind, path, options, readers in [
        ("csv", "a.csv", "", [lambda p: duck(f"FROM '{p}'"), lambda p: pl.read_csv(p).to_arrow(), arrow_csv]),
        ("csv", "a.csv.gz", "", [lambda p: duck(f"FROM '{p}'"), lambda p: pl.read_csv(p).to_arrow(), arrow_csv]),
        ("csv", "a.tsv.zst", "", [lambda p: duck(f"FROM '{p}'"), lambda p: pl.read_csv(p, separator="\t").to_arrow(), lambda p: arrow_csv(p, "\t")]),
        ("json", "a.jsonl", "", [lambda p: duck(f"FROM '{p}'"), lambda p: pl.read_ndjson(p).to_arrow()]),
        ("csv", "flat.jsonl", "", [pa.json.read_json]),  # pyarrow misreads lists that start with null
        ("json", "a.json", "", [lambda p: duck(f"FROM '{p}'"), lambda p: pl.read_json(p).to_arrow()]),
        ("binary", "a.arrow", "", [lambda p: pl.read_ipc(p).to_arrow(), pa.feather.read_table]),
        ("binary", "a.arrows", "", [lambda p: pl.read_ipc_stream(p).to_arrow(), lambda p: pa.ipc.open_stream(p).read_all()]),
        ("binary", "parts", "WITH (format = 'parquet', partition_by = small)", [
            lambda p: duck(f"FROM '{p}/*/*.parquet'"), lambda p: pl.read_parquet(f"{p}/**/*.parquet", hive_partitioning=True).to_arrow(),
            lambda p: ds.dataset(p, partitioning="hive").to_table()]),
    ] + [("binary", f"{codec}.parquet", f"WITH (compression = {codec})", [lambda p: duck(f"FROM '{p}'"), lambda p: pl.read_parquet(p).to_arrow(), pq.read_table])
         for codec in ("snappy", "zstd", "gzip", "lz4", "none")]:
        pql(f"FROM '{kind}.arrow' GROUP BY id INTO '{path}' {options}")
        for i, read in enumerate(readers):
            check(f"reader {i} of {path}", lambda: read(path), TABLES[kind])


def statistics_filter_rightly():
    table = TABLES["binary"]
    for name in ["id", "word", "big", "x", "s", "small", "money", "wide", "day", "stamp", "raw"]:
        pql(f"FROM 'binary.arrow' GROUP BY {name} INTO 'sorted.parquet'")
        for value in (table[name].drop_null().sort()[at] for at in (0, ROWS // 3, -1)):
            want = table.filter(ds.field(name) == value).select(["id"])
            check(f"pyarrow's filter on {name}", lambda: pq.read_table("sorted.parquet", filters=ds.field(name) == value), want)
            check(f"DuckDB's filter on {name}", lambda: duckdb.execute(f"FROM 'sorted.parquet' WHERE {name} = ?", [value.as_py()]).to_arrow_table(), want)
            check(f"Polars' filter on {name}", lambda: pl.scan_parquet("sorted.parquet").filter(pl.col(name) == value.as_py()).collect().to_arrow(), want)


def we_read_theirs():
    def duck_copy(table, path, options=""):
        duckdb.from_arrow(table).query("t", f"COPY t TO '{path}' {options}")

    for kind, path, writers in [
        ("csv", "b.csv", [duck_copy, lambda t, p: pl.from_arrow(t).write_csv(p), pa.csv.write_csv]),
        ("json", "b.jsonl", [duck_copy, lambda t, p: pl.from_arrow(t).write_ndjson(p)]),
        ("json", "b.json", [lambda t, p: duck_copy(t, p, "(ARRAY)"), lambda t, p: pl.from_arrow(t).write_json(p)]),
        ("binary", "b.parquet", [duck_copy, lambda t, p: pl.from_arrow(t).write_parquet(p), pq.write_table,
                                 lambda t, p: pq.write_table(t, p, data_page_version="2.0", use_dictionary=False, compression="zstd")]),
        ("binary", "b.arrow", [lambda t, p: pl.from_arrow(t).write_ipc(p), lambda t, p: pl.from_arrow(t).write_ipc(p, compression="lz4"), pa.feather.write_feather]),
        ("binary", "b.arrows", [lambda t, p: pl.from_arrow(t).write_ipc_stream(p)]),
        ("binary", "hive", [lambda t, p: duck_copy(t, p, "(FORMAT parquet, PARTITION_BY ok)"), lambda t, p: pl.from_arrow(t).write_parquet(p, partition_by="ok"),
                            lambda t, p: pq.write_to_dataset(t, p, ["ok"])]),
    ]:
        for i, write in enumerate(writers):
            write(TABLES[kind], f"{i}{path}")
            check(f"writer {i} of {path}", lambda: through_pql(f"{i}{path}"), TABLES[kind])


def every_kind_of_page():
    table = TABLES["binary"]
    delta = {"id": "DELTA_BINARY_PACKED", "small": "DELTA_BINARY_PACKED", "word": "DELTA_BYTE_ARRAY", "s": "DELTA_LENGTH_BYTE_ARRAY",
             "x": "BYTE_STREAM_SPLIT", "single": "BYTE_STREAM_SPLIT", "wide": "DELTA_BYTE_ARRAY", "ok": "RLE"}
    writers = [lambda p: duckdb.from_arrow(table).query("t", f"COPY t TO '{p}' (PARQUET_VERSION V2)")]
    for version in ("1.0", "2.0"):
        for options in [
            {"compression": "none", "data_page_size": 900, "write_page_checksum": True},
            {"compression": "gzip", "dictionary_pagesize_limit": 3000, "data_page_size": 20000, "row_group_size": 70000},
            {"compression": "brotli", "use_dictionary": False, "column_encoding": delta},
            {"compression": "lz4", "version": "1.0", "store_decimal_as_integer": True, "write_page_index": True},
        ]:
            writers.append(lambda p, version=version, options=options: pq.write_table(table, p, data_page_version=version, **options))
    for i, write in enumerate(writers):
        write("pages.parquet")
        check(f"pages {i}", lambda: through_pql("pages.parquet"), table)
        for rest in ["WHERE id % 50021 = 7 AND word LIKE 'w0%'", "ORDER BY word DESC LIMIT 7", "ORDER BY big, id LIMIT 3"]:
            pql(f"SELECT * FROM 'pages.parquet' {rest} INTO 'few.arrow'; SELECT * FROM 'binary.arrow' {rest} INTO 'same.arrow'")
            check(f"pages {i}, {rest}", lambda: pa.feather.read_table("few.arrow"), pa.feather.read_table("same.arrow").sort_by("id"))


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    peers_read_ours()
    statistics_filter_rightly()
    we_read_theirs()
    every_kind_of_page()
print(f"{passed} passed, {failed} failed")
sys.exit(failed > 0)
