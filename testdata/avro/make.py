"""Writes the files in this folder, with fastavro. Run it from here. Two codecs need cramjam and zstandard."""
import datetime as dt
from decimal import Decimal

import fastavro


def record(name, **fields):
    return {"type": "record", "name": name, "namespace": "shop", "fields": [{"name": n, "type": t} for n, t in fields.items()]}


def array(items):
    return {"type": "array", "items": items}


def logical(base, name, **more):
    return {"type": base, "logicalType": name, **more}


def write(name, fields, *rows, codec="null"):
    with open(name + ".avro", "wb") as file:
        fastavro.writer(file, record("r", **fields), rows, codec=codec, sync_marker=b"0123456789abcdef")


write(
    "parcels",
    dict(id="long", note=["string", "null"], kind={"type": "enum", "name": "e", "symbols": ["BOX", "BAG"]},
         day=logical("int", "date"), price=logical("bytes", "decimal", precision=9, scale=2), tags=array("string")),
    dict(id=-1, note=None, kind="BAG", day=dt.date(1969, 12, 31), price=Decimal("-1.50"), tags=["a", "b"]),
    codec="deflate",
)
write(
    "kinds",
    dict(at=logical("long", "timestamp-millis"), local=logical("long", "local-timestamp-micros"), clock=logical("int", "time-millis"),
         wide={**logical("fixed", "decimal", size=16, precision=30, scale=4), "name": "money"}, again="money",
         counts={"type": "map", "values": ["null", "long"]}, either=["null", "int", "string"], chain=record("link", next=["null", "link"])),
    dict(at=dt.datetime(2031, 3, 4, tzinfo=dt.UTC), local=dt.datetime(1960, 1, 1, 1, 2, 3, 4), clock=dt.time(1, 2, 3),
         wide=Decimal("-12345678901234567890.1234"), again=Decimal(1), counts={"a": 1, "b": None}, either="x", chain={"next": {"next": None}}),
)
write("grown1", dict(id="int", box=record("b", kg="int")), dict(id=1, box={"kg": 3}))
write("grown2", dict(town="string", id="long", box=["null", record("b", mark="string", kg="double")]), dict(id=2**40, town="Oslo", box={"kg": 0.5, "mark": "x"}))
for codec in "null", "deflate", "snappy", "zstandard", "bzip2", "xz":
    write("codec-" + codec, dict(n="long"), *({"n": n} for n in range(100)), codec=codec)
