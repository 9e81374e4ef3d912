"""Bad input names its place and its cause, and changes nothing."""

import gzip
import io
import json
import zipfile

import pytest

from prefpolicy.errors import InputError
from prefpolicy.readers import json_stream, limits
from prefpolicy.readers.tables import delimited
from tests.support.feed import as_csv, as_lines, counts, row

HEADER = "event_type,sender,before_json,after_json\n"
GOOD = 'ignored,"two\nlines",,\n'
BAD_ROWS = {
    "ignored,a,,,surplus": "the row has 5 fields and the header has 4",
    "ignored": "the row has 1 field and",
    ",a,,": "`event_type` is empty",
    "ignored,a,,{oops": "`after_json` is not valid JSON",
    "priority_override,a,,": "an override needs `after_json`",
    "priority_override,a,,urgent": 'the priority "urgent" is not high, medium or low',
    'ignored,"a"b,,': "a quoted field is not closed, or holds",
    f"edited,a,{'[' * 61}{']' * 61},": "`before_json` is nested more than 60 levels",
    f"edited,a,{'[' * 50_000},": "`before_json` is nested more than 60 levels",
}


@pytest.mark.parametrize("line", BAD_ROWS, ids=lambda line: line[:30])
def test_a_bad_row_fails_or_is_counted(feed, line):
    content = f"{HEADER}{GOOD}{line}\n{GOOD}"
    with pytest.raises(InputError, match=f"export:4: {BAD_ROWS[line]}.*--skip-bad"):
        feed(content)
    assert not feed.outcomes
    assert counts(feed(content, skip_bad=True)) == (2, 2, 2, 1)
    assert any("export:4: skipped" in notice for notice in feed.notices)
    assert feed.notices[-1].endswith("skipped 1 bad row.")


@pytest.mark.parametrize("line", ['{"event_type": "ign', '{"id": ', "7", '{"id": 1}', "oops"])
def test_a_bad_json_line_fails_or_is_counted(feed, line):
    content = f"{as_lines([row(1)])}{line}\n{as_lines([row(2), row(3)])}"
    with pytest.raises(InputError, match="export:2: "):
        feed(content)
    assert counts(feed(content, skip_bad=True)) == (3, 3, 3, 1)


def test_a_row_above_the_header_is_no_title(feed):
    content = f"completed,a,,\n{HEADER}{GOOD}"
    with pytest.raises(InputError, match="export:1: the row stands above the header"):
        feed(content)
    assert counts(feed(content, skip_bad=True)) == (1, 1, 1, 1)


def test_a_comment_above_json_is_named_as_the_cause(feed):
    with pytest.raises(InputError, match="export:1: not valid JSON"):
        feed(f"// exported by hand\n{json.dumps([row(1)], indent=1)}")


def test_a_record_in_a_one_line_array_is_numbered(feed):
    with pytest.raises(InputError, match=r"export:1 \(record 2\): `ts`"):
        feed(json.dumps([row(1), row(2, ts="soon")]))


def archive(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr(name, content)
    return file.getvalue()


BAD_FILES = {
    "no `event_type` column among .*--map event_type=THEIRS": "Action,From\nignored,a\n",
    'no `event_type` column among "name"': '{"name": "shop"}',
    "lined up with spaces.*-csv": "id  event_type\n--  ----------\n1   ignored\n",
    "rows are not JSON objects": json.dumps([["id", "event_type", "sender"], [1, "ignored", "a"]]),
    'an object, with "address".*--map sender=sender.FIELD': as_lines(
        [row(1, sender={"address": "a"})]
    ),
    'columns 1 and 3 are both "id"': "id,event_type,ID\n1,ignored,2\n",
    r"export:2: .*not closed.*as far as line 3": f'{HEADER}ignored,"a,,\nignored,b,,\n',
    "arrays are nested more than 60 deep": "[" * 1000 + "{}",
    "ends within a JSON array": json.dumps([row(1)])[:-1],
    "export:4: not valid JSON": '[\n {\n  "event_type": "ignored",\n  oops\n }\n]',
    "compressed data is damaged or cut short": gzip.compress(as_csv([row(1)]).encode())[:-9],
    "UTF-16 text is damaged": as_csv([row(1)]).encode("utf-16")[:-1],
    "zip archive holds no log and no table": archive("a.png", HEADER),
    "workbook cannot be read": archive("xl/workbook.xml", "<"),
    "Parquet file cannot be read": b"PAR1 and no more",
    "SQLite cannot read it": b"SQLite format 3\0" + bytes(200),
    "old or encrypted Excel": b"\xd0\xcf\x11\xe0" + bytes(200),
    "neither text nor a format": b"\x89PNG" + bytes(200),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_fails_even_when_rows_may_be_skipped(feed, cause):
    good = feed.write([row(1)], "good.csv")
    with pytest.raises(InputError, match=cause):
        feed.paths(good, feed.write(BAD_FILES[cause]), skip_bad=True)
    assert not feed.outcomes


def test_a_message_never_shows_a_secret(feed):
    with pytest.raises(InputError) as caught:
        feed(f"{HEADER}edited,a,{{postgres://app:FAKEpw123@db/x,\n")
    assert "FAKEpw123" not in str(caught.value)


def test_the_command_exits_2_and_leaves_no_trace(repo, feed):
    refs = repo.git("for-each-ref")
    bad = feed.write([row(1), row(2), row(3), row(4, ts="soon")])
    assert "export:5: `ts`" in repo.run("propose", bad, code=2).stderr
    assert "no such file" in repo.run("propose", "missing.csv", code=2).stderr
    assert (repo.git("for-each-ref"), repo.json("scan")["candidates"]) == (refs, [])


@pytest.mark.parametrize("form", [as_csv, as_lines])
def test_a_field_beyond_the_limit(feed, form):
    with pytest.raises(InputError, match="longer than 10,000,000 characters"):
        feed(form([row(1, text="x" * (limits.MAX_FIELD + 1))]))


def test_a_long_subject_is_cut_after_its_secrets_are_gone(feed):
    [item] = feed.alone([row(1, subject="a " * 990 + "ghp_" + "Ab1" * 12 + " b" * 5000)])
    assert len(item.subject) <= limits.MAX_LABEL
    assert "ghp_" not in item.subject


def repeating_parquet():
    import pyarrow.parquet

    table = pyarrow.table({"event_type": ["created"] * 200, "subject": ["x" * 30_000] * 200})
    pyarrow.parquet.write_table(table, file := io.BytesIO())
    return file.getvalue()


def test_other_limits(feed, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION", 1_000_000)
    monkeypatch.setattr(delimited, "MAX_LINE", 1_000_000)
    monkeypatch.setattr(json_stream, "MAX_JSON", 1_000_000)
    filler = "0" * 20_000_000
    for content, cause in [
        (archive("xl/workbook.xml", filler), "expands to more than 200 times"),
        (gzip.compress(filler.encode(), 6) * 9, "expands to more than 200 times"),
        (repeating_parquet(), "expands to more than 200 times"),
        (HEADER + filler[:3_000_000], "a line is longer than"),
        (json.dumps([row(1, text=filler[:3_000_000])]), "one JSON value or line is longer"),
    ]:
        with pytest.raises(InputError, match=cause):
            feed(content)
