"""One export, saved in the ways that people save it, gives one result."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import sqlite3
import subprocess
import sys
import unicodedata
import zipfile
from contextlib import closing
from datetime import datetime

import openpyxl
import pytest

from tests.support.feed import as_csv, as_lines, row

FIELDS = {"source": "email", "before_json": '{"priority": "high"}', "after_json": ""}
LOW = FIELDS | {"after_json": '{"manual_priority": "low"}'}
ROWS = [
    row(1, sender="José Müller <jose@example.com>", subject="Café: 5 €, “now”", **FIELDS),
    row(2, "priority_override", subject='"Due" today; pay', **LOW),
    row(3, "completed", actor="agent", **FIELDS),
]
CSV = as_csv(ROWS)
TABLE = [list(ROWS[0]), *([str(value) for value in each.values()] for each in ROWS)]
NESTED = [
    each | {name: json.loads(each[name] or "null") for name in ("before_json", "after_json")}
    for each in ROWS
]


def unquoted(separator, width=0, edge=""):
    return [edge + separator.join(cell.ljust(width) for cell in each) + edge for each in TABLE]


def psql():
    head, *rest = unquoted(" | ", 36, " ")
    return "\n".join([head, "+".join(["-" * 38] * len(TABLE[0])), *rest, "(3 rows)", "", ""])


def boxed():
    head, *rest = unquoted(" │ ", 36, "│")
    return "\n".join(["┌────┬──┐", head, "├────┼──┤", *rest, "└────┴──┘"])


def markdown():
    head, *rest = unquoted(" | ", edge="|")
    return "\n".join([head, "|" + "---|" * len(TABLE[0]), *rest])


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Audit")
    for line in (["Audit trail"], ["Sorted by", "event_type"], [], TABLE[0]):
        sheet.append(line)
    for each in ROWS:
        sheet.append(list((each | {"ts": datetime.fromisoformat(each["ts"][:-1])}).values()))
    book.save(file)
    return file.getvalue()


def parquet():
    import pyarrow.parquet

    typed = [each | {"ts": datetime.fromisoformat(each["ts"])} for each in NESTED]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(typed), file := io.BytesIO())
    return file.getvalue()


def database():
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f'CREATE TABLE "audit log" ({", ".join(TABLE[0])})')
        db.executemany(f'INSERT INTO "audit log" VALUES ({",".join("?" * 10)})', TABLE[1:])
        db.commit()
        return db.serialize()


def zstd():
    module = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    return pytest.importorskip(module).compress(as_lines(ROWS).encode())


def archive():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("export/first.csv", as_csv(ROWS[:1]))
        packed.writestr("export/rest.jsonl", as_lines(ROWS[1:]))
        packed.writestr("export/manifest.json", '{"version": 1}')
        packed.writestr("__MACOSX/export/._first.csv", bytes(50))
    return file.getvalue()


def mongo():
    dates = [{"$date": ROWS[0]["ts"]}]
    for each in ROWS[1:]:
        millis = int(datetime.fromisoformat(each["ts"]).timestamp() * 1000)
        dates.append({"$date": {"$numberLong": str(millis)}})
    return as_lines(
        each | {"_id": {"$oid": "a" * 24}, "id": {"$numberInt": str(each["id"])}, "ts": date}
        for each, date in zip(NESTED, dates, strict=True)
    )


def changed(**changes):
    return as_csv(
        [each | {name: how(each[name]) for name, how in changes.items()} for each in ROWS]
    )


FORMS = {
    "BOM and CRLF": lambda: CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda: CSV.replace("\n", "\r"),
    "UTF-16": lambda: as_csv(ROWS, delimiter="\t").encode("utf-16"),
    "UTF-16 without a BOM": lambda: CSV.encode("utf-16-be"),
    "Windows-1252": lambda: CSV.encode("cp1252"),
    "NFD": lambda: unicodedata.normalize("NFD", CSV),
    "semicolons": lambda: "sep=;\n" + as_csv(ROWS, delimiter=";"),
    "quoted pipes": lambda: as_csv(ROWS, delimiter="|", quoting=csv.QUOTE_ALL),
    "unquoted tabs": lambda: "\n".join(unquoted("\t")),
    "sqlite3": lambda: "\n".join([*unquoted("|"), "Run Time: real 0.001 user 0.000 sys 0.000"]),
    "sqlite3 -echo": lambda: "\n".join(
        [
            "SELECT id, event_type, actor, * FROM audit;",
            *unquoted("|"),
            "changes: 0   total_changes: 0",
            "sqlite> .quit",
        ]
    ),
    "sqlite3 -box": boxed,
    "sqlite3 -markdown": markdown,
    "psql": psql,
    "titles and blanks": lambda: f"Audit, August\n\n,,,\n{CSV}\n,,,,,,,,,\n",
    "joined files": lambda: as_csv(ROWS[:1]) + "\ufeff" + as_csv(ROWS[1:]),
    "header spelling": lambda: CSV.replace("event_type", " Event Type ").replace("item_", "Item"),
    "obligation_id": lambda: CSV.replace("item_id", "obligation_id"),
    "value spelling": lambda: changed(
        event_type=lambda value: f" {value.title().replace('_', ' ')}",
        actor=str.upper,
        after_json=str.title,
        source=str.title,
        subject=lambda value: value.replace(" ", " \u00a0") + " ",
    ),
    "colour codes": lambda: changed(subject=lambda value: f"\x1b[1m\x1b[31m{value}\x1b[0m"),
    "NULL": lambda: changed(after_json=lambda value: value or "NULL"),
    "MySQL's NULL": lambda: changed(after_json=lambda value: value or "\\N"),
    "ids as floats": lambda: changed(id=float),
    "Python's dicts": lambda: as_csv(NESTED),
    "JSON in a JSON string": lambda: changed(before_json=json.dumps),
    "encoded headers": lambda: CSV.replace("José Müller", "=?iso-8859-1?Q?Jos=E9_M=FCller?="),
    "JSON": lambda: json.dumps(ROWS, indent=2),
    "nested JSON": lambda: json.dumps(NESTED),
    "JSON Lines": lambda: as_lines(NESTED).encode("utf-16"),
    "pages": lambda: json.dumps(ROWS[:1]) + json.dumps([ROWS[1:]]),
    "an envelope": lambda: json.dumps({"total": 3, "result": {"events": ROWS}}, indent=1),
    "gzip": lambda: gzip.compress(CSV.encode()),
    "zstd": zstd,
    "bz2": lambda: bz2.compress(CSV.encode()),
    "xz": lambda: lzma.compress(CSV.encode()),
    "zip": archive,
    "mongoexport": mongo,
    "pandas": lambda: json.dumps({k: dict(enumerate(each[k] for each in ROWS)) for k in ROWS[0]}),
    "pandas, split": lambda: json.dumps(
        {"columns": TABLE[0], "index": [0, 1, 2], "data": TABLE[1:]}
    ),
    "pandas, by index": lambda: json.dumps(dict(enumerate(ROWS))),
    "xlsx": workbook,
    "Parquet": parquet,
    "SQLite": database,
    "SQLite in gzip": lambda: gzip.compress(database()),
}


def test_the_clean_file(feed):
    ignored, lowered, kept = feed.alone(CSV)
    assert (ignored.outcome, ignored.sender, ignored.name) == (
        "ignore",
        "jose@example.com",
        "José Müller",
    )
    assert (ignored.row, ignored.ts, ignored.subject) == ("1", ROWS[0]["ts"], ROWS[0]["subject"])
    assert (lowered.outcome, lowered.priority, kept.outcome) == ("priority:low", "high", "kept")


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(feed, form):
    assert feed.alone(FORMS[form]()) == feed.alone(CSV)


def test_a_legacy_encoding_is_named(feed):
    feed(CSV.encode("cp1252"))
    assert "read as Windows-1252" in feed.notices[0]


def test_encodings_agree_under_the_c_locale(feed):
    text = as_csv(
        [row(number, subject=f"日本語 → {number}", sender="山田") for number in (1, 2, 3)]
    )
    forms = (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"))
    files = [feed.write(form, f"{number}.csv") for number, form in enumerate(forms)]
    done = subprocess.run(
        ["prefpolicy", "scan", "--json", *files[1:], "-"],
        cwd=feed.folder,
        input=forms[0],
        capture_output=True,
        check=True,
        env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    )
    [found] = json.loads(done.stdout)["candidates"]
    assert (found["match"], found["count"]) == ({"sender": "山田"}, 3)


def test_backslashes_are_escapes_only_if_all_of_them_are(feed):
    head = "event_type\tsubject\ttext\tbefore_json\n"
    [item] = feed.alone(head + 'rejected\t\\N\tOne\\ntwo\t{"a": "C:\\\\\\\\x \\\\"y\\\\""}\n')
    assert (item.subject, item.text, item.before) == ("", "One\ntwo", {"a": 'C:\\x "y"'})
    assert "backslash escapes" in feed.notices[0]
    [item] = feed.alone(head + "rejected\tC:\\temp\\work\tNo\t\n")
    assert item.subject == "C:\\temp\\work"


def test_a_folder_gives_its_sqlite3_file(feed):
    (feed.folder / "in").mkdir()
    feed.write(database(), "in/audit.sqlite3")
    assert feed.paths(feed.folder / "in").rows == 3
