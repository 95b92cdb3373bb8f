"""Compares seeded random SELECTs with DuckDB, at the default and the smallest budget: queries.py PQL [COUNT [FIRST_SEED]]"""

import datetime as dt
import decimal
import math
import os
import random
import subprocess
import sys
import tempfile

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

PQL = os.path.abspath(sys.argv[1])
COUNT, FIRST = (int(n) for n in (sys.argv[2:] + ["3000", "0"][len(sys.argv) - 2:]))

# Doubles are multiples of a quarter, so that their sums do not depend on the order.
VALUES = {
    "b": (pa.bool_(), [True, False]),
    "i": (pa.int32(), [-3, 0, 1, 2, 3, 7]),
    "l": (pa.int64(), [-(2**40), -1, 0, 1, 2, 3, 2**33]),
    "f": (pa.float32(), [-1.5, 0.0, 1.0, 2.25]),
    "x": (pa.float64(), [-2.5, 0.0, 0.25, 1.0, 2.0, 1e6]),
    "m": (pa.decimal128(9, 2), [decimal.Decimal(n) for n in ("-1.25", "0", "1", "2.5", "3.75")]),
    "s": (pa.string(), ["", "a", "a b", "ab", "B", "é", "a longer text than any short key"]),
    "y": (pa.binary(), [b"", b"\0", b"\0\0", b"\xff"]),
    "d": (pa.date32(), [dt.date(1969, 12, 31), dt.date(2024, 2, 28), dt.date(2024, 2, 29), dt.date(2024, 3, 1)]),
    "t": (pa.timestamp("us"), [dt.datetime(2024, 2, 29), dt.datetime(2024, 2, 29, 0, 30), dt.datetime(2024, 3, 1, 1, 0, 0, 5)]),
}
NUMBERS = "ilfxm"
SIZES = {"none": 0, "one": 1, "few": 9, "some": 40, "more": 150, "many": 200_000}
CONSTANTS = {"b": "true", "i": "2", "l": "1", "f": "1", "x": "0.25", "m": "2.5", "s": "'ab'", "d": "DATE '2024-02-29'", "t": "TIMESTAMP '2024-02-29 00:30:00'"}


class Generator:
    def __init__(self, seed):
        self.rng, self.large = random.Random(seed), seed % 25 == 0
        self.pick, self.respelt = self.rng.choice, ("", "")

    def maybe(self, chance, text):
        return text if self.rng.random() < chance else ""

    def table(self, large=False):
        name = "'many.parquet'" if large else f"'{self.pick(['none', 'one', 'few', 'few', 'some', 'some', 'some', 'more', 'more'])}.parquet'"
        return self.pick([name, name, name, f"(SELECT * FROM {name} AS q WHERE {self.condition('q')})"])

    def column(self, names, kinds=VALUES):
        return f"{self.pick(names)}.{self.pick(list(kinds))}"

    def condition(self, names, depth=0):
        kind, n = self.pick(list(CONSTANTS)), self.rng.random()
        left, operator = self.column(names, kind), self.pick(["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"])
        if n < 0.2 and depth < 2:
            return f"({self.condition(names, depth + 1)} {self.pick(['AND', 'OR'])} {self.condition(names, depth + 1)})"
        if n < 0.3:
            return f"({left} IS {self.pick(['', 'NOT '])}NULL)"
        if n < 0.38 and depth == 0:
            return f"({left} {self.pick(['', 'NOT '])}IN (SELECT {kind} FROM '{self.pick(['none', 'one', 'few', 'padded'])}.parquet'))"
        if n > 0.9:
            return f"({left} IN ({CONSTANTS[kind]}, {self.pick(['NULL', CONSTANTS[kind]] + ['7', '-1'] * (kind in NUMBERS))}))"
        if n < 0.43 and depth == 0:
            return f"({left} {operator} (SELECT max({kind}) FROM '{self.pick(['none', 'few'])}.parquet'))"
        return f"({left} {operator} {self.pick([CONSTANTS[kind], self.column(names, 'ilxm' if kind in 'ilxm' else kind)])})"

    def inequality(self, names, name):
        kind = self.pick(list(VALUES))
        return f"{self.column(names, kind)} {self.pick(['<', '<=', '>', '>='])} {self.column([name], 'ilxm' if kind in 'ilxm' else kind)}"

    def joined(self):
        text, names, key = f"{self.table(self.large)} AS a", ["a"], self.pick(list(VALUES))
        for name in "bc"[: self.pick([1] if self.large else [0, 1, 1, 1, 2, 2])]:
            kind = self.pick(["", "", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"] + ["CROSS"] * (name == "b" and not self.large))
            key = self.pick([key, key, self.pick(list(VALUES))])
            on = [f"{self.pick(names)}.{key} {self.pick(['=', '=', '=', 'IS NOT DISTINCT FROM'])} {self.column(name, 'ilxm' if key in 'ilxm' else key)}"]
            if self.large:
                on = [self.pick(["a.id = b.id", "a.id // 3 = b.id", "a.id // 150000 * a.id = b.id"])]
            on += [self.condition(names + [name], 1) for _ in range(self.pick([0, 0, 1]))]
            if not self.large and self.rng.random() < 0.1:
                on = [f"{self.pick(names)}.id < {name}.i"]
            elif not self.large and self.rng.random() < 0.2:
                on = on[: self.pick([0, 1])] + [self.inequality(names, name) for _ in range(self.pick([1, 2, 3]))]
            elif not self.large and self.rng.random() < 0.15:
                on[0] = f"({on[0]} OR {self.pick(names)}.s = {name}.s {self.maybe(0.5, 'AND ' + self.condition(names + [name], 1))})"
            right = self.table(self.large)
            if not self.large and kind != "CROSS" and self.rng.random() < 0.15:  # much larger than the left
                right, on[0] = "'padded.parquet'", f"{self.pick(names)}.{self.pick(['i', 'l', 'id * 997'])} = {name}.id"
            text += f" {kind} JOIN {right} AS {name}" + ("" if kind == "CROSS" else " ON " + " AND ".join(on))
            names += [name] * (kind not in ("SEMI", "ANTI"))
        return text + self.maybe(0.5, f" WHERE {self.condition(names)}"), names

    def aggregate(self, names, sliding=False, ordered=False):
        number, any_kind = self.column(names, NUMBERS), self.column(names)
        calls = ["count(*)", f"count({any_kind})", f"sum({number})", f"avg({number})", f"min({any_kind})", f"max({any_kind})",
                 f"stddev({self.column(names, 'ifm')})", f"bool_and({self.column(names, 'b')})", f"bool_or({self.column(names, 'b')})"]
        if len(names) == 1:
            calls += [f"arg_min({any_kind}, a.id)", f"arg_max({any_kind}, a.id)"]
        if not sliding:
            calls += [f"count(DISTINCT {any_kind})", f"sum(DISTINCT {number})"] + [f"median({self.column(names, 'ilx')})"] * (not ordered)
        return self.pick(calls) + self.maybe(0.2, f" FILTER (WHERE {self.condition(names, 1)})")

    def direction(self):
        return self.pick(["", " DESC"]) + self.pick(["", "", " NULLS FIRST", " NULLS LAST"])

    def window(self):
        # No key is repeated: DuckDB 1.5 then takes the window for another one.
        partition = self.maybe(0.7, "PARTITION BY " + ", ".join(dict.fromkeys([self.column("a") for _ in range(self.pick([1, 1, 2]))])))
        kind, n = self.pick("ilxmdt"), self.rng.random()
        peers = f"{partition} ORDER BY a.{kind}{self.direction()}"
        total = f"{peers}, a.id"

        def frame(unit, offset):
            edges = ["UNBOUNDED PRECEDING", f"{offset(3)} PRECEDING", f"{offset(1)} PRECEDING", "CURRENT ROW", f"{offset(1)} FOLLOWING", f"{offset(2)} FOLLOWING", "UNBOUNDED FOLLOWING"]
            start = self.rng.randrange(6)
            return f"{unit} BETWEEN {edges[start]} AND {edges[self.rng.randrange(max(start, 1), 7)]}"

        rows = frame("ROWS", lambda n: n * self.pick([1, 1, 700 if self.large else 4]))
        if n < 0.15:
            return self.pick([f"row_number() OVER ({total})", f"rank() OVER ({peers})", f"dense_rank() OVER ({peers})"])
        if n < 0.3:
            return f"{self.pick(['lag', 'lead'])}(a.{kind}{self.pick(['', ', 2', f', 1, {CONSTANTS[kind]}'])}) OVER ({total})"
        if n < 0.4:
            return f"{self.pick(['first_value', 'last_value'])}({self.column('a')}) OVER ({total} {self.maybe(0.8, rows)})"
        if n < 0.5:
            return self.pick([f"{self.aggregate('a')} OVER ({partition})", f"{self.aggregate('a', ordered=True)} OVER ({peers})"])
        if n < 0.75:
            return f"{self.aggregate('a', True)} OVER ({total} {rows})"
        return f"{self.aggregate('a', True)} OVER ({peers} {frame('RANGE', lambda n: f'INTERVAL {n} DAY' if kind in 'dt' else n)})"

    def query(self):
        """Returns a query, and whether the order of its rows is defined."""
        shape = self.pick(["join", "join", "group", "group", "window", "window", "set", "asof", "unnest"])
        source, names = self.joined() if shape in ("join", "group") else (f"{self.table(self.large)} AS a", ["a"])
        columns, rest = [self.column(names) for _ in range(self.pick([1, 2, 3]))], ""
        if shape == "group":
            columns = columns[: self.pick([0, 1, 2])]
            rest = (" GROUP BY " + ", ".join(columns) if columns else "") + self.maybe(0.2, " HAVING count(*) > 1")
            columns += [self.aggregate(names) for _ in range(self.pick([1, 2, 3]))]
        elif shape == "window":
            columns = ["a.id"] + [self.window() for _ in range(self.pick([1, 2, 3]))]
            rest = self.maybe(0.15, " QUALIFY row_number() OVER (PARTITION BY a.i ORDER BY a.id DESC) <= 2")
        elif shape == "set":
            for _ in range(self.pick([1, 1, 2])):
                rest += f" {self.pick(['UNION', 'EXCEPT', 'INTERSECT'])}{self.pick(['', ' ALL'])} SELECT {', '.join(columns)} FROM {self.table()} AS a"
        elif shape == "asof":
            keys = self.maybe(0.7, "a.{0} = b.{0} AND ".format(self.pick(list(VALUES))))
            kind, right, on = self.pick(["", "LEFT"]), self.table(), f"{keys} a.{self.pick('il')} {self.pick(['>=', '>', '<=', '<'])} b.id"
            # DuckDB 1.5's own ASOF JOIN matches rows whose inequality is NULL, so it is given the definition.
            self.respelt = f" ASOF {kind} JOIN {right} AS b ON {on}", f" {kind} JOIN LATERAL (FROM {right} AS b WHERE {on} ORDER BY b.id {'DESC' * ('>' in on)} LIMIT 1) AS b ON true"
            source += self.respelt[0]
            columns += ["a.id", self.column("b")]
        elif shape == "unnest":
            columns += [f"unnest(split(a.s, '{self.pick([' ', 'a'])}'))"]
        named = ", ".join(f"{column} AS c{i}" for i, column in enumerate(columns))
        text = f"SELECT {self.maybe(0.15 * (shape == 'join'), 'DISTINCT')} {named} FROM {source}{rest}"
        if shape == "group" and self.rng.random() < 0.2:
            return f"WITH g AS ({text}) SELECT * FROM g UNION ALL SELECT * FROM g WHERE c0 IS NULL OR (SELECT count(*) FROM g) > 3", False
        if self.rng.random() < 0.6 or any(word in named for word in ("avg", "stddev")):
            return text, False
        order = ", ".join(f"c{i}{self.direction()}" for i in range(len(columns)))
        return f"{text} ORDER BY {order}" + self.maybe(0.5, f" LIMIT {self.pick([0, 1, 5, 2000])}") + self.maybe(0.2, " OFFSET 3"), True


def rows_of(table, ordered):
    """Types may differ in width, so all numbers become doubles."""
    columns = [column.cast(pa.float64(), safe=False) if pa.types.is_decimal(column.type) or pa.types.is_integer(column.type) else column for column in table.columns]
    rows = list(zip(*(column.to_pylist() for column in columns)))
    return rows if ordered else sorted(rows, key=lambda row: [(0, 0) if v is None else (1, float(f"{v:.9g}") if isinstance(v, float) else v) for v in row])


def same(a, b):
    return a == b or all(x == y or isinstance(x, float) and isinstance(y, float) and math.isclose(x, y, rel_tol=1e-9, abs_tol=1e-7) for x, y in zip(a, b))


def difference(query, ordered, want, flags):
    ran = subprocess.run([PQL, *flags, "-c", f"{query} INTO '-' WITH (format = 'arrows')"], capture_output=True, timeout=120)
    if ran.returncode:
        return ran.stderr.decode()[:400]
    got = rows_of(pa.ipc.open_stream(ran.stdout).read_all(), ordered)
    if len(got) != len(want):
        return f"{len(got)} rows, not {len(want)}"
    return next((f"{a} is not {b}" for a, b in zip(got, want) if not same(a, b)), None)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    rng = random.Random(1)
    for name, size in SIZES.items():
        columns = {kind: pa.array([rng.choice(values + [None]) for _ in range(size)], typ) for kind, (typ, values) in VALUES.items()}
        pq.write_table(pa.table({"id": pa.array(range(size), pa.int64())} | columns), f"{name}.parquet", row_group_size=30_000)
    padding = pa.array([rng.randbytes(30) for _ in range(SIZES["many"])])
    pq.write_table(pq.read_table("many.parquet").append_column("padding", padding), "padded.parquet", row_group_size=30_000)
    duckdb.sql("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")
    failed = 0
    for seed in range(FIRST, FIRST + COUNT):
        generator = Generator(seed)
        query, ordered = generator.query()
        want = rows_of(duckdb.sql(query.replace(*generator.respelt)).to_arrow_table(), ordered)
        for flags in ([], ["--memory", "64MiB"]):
            if problem := difference(query, ordered, want, flags):
                print(f"FAIL seed {seed} {' '.join(flags)}: {query}\n    {problem}", flush=True)
                failed += 1
                break
    print(f"{COUNT - failed} passed, {failed} failed")
    sys.exit(failed > 0)
