import gzip

import pytest

from prefpolicy.errors import InputError
from prefpolicy.readers.ingest import ingest
from prefpolicy.readers.options import ReadOptions
from tests.support.agents import prompt, refused, session
from tests.support.feed import as_csv, as_lines, counts, row


def test_a_folder_gives_its_exports_and_counts_the_rest(feed):
    (feed.folder / "old").mkdir()
    feed.write([row(1)], "a.CSV")
    feed.write(gzip.compress(as_lines([row(2)]).encode()), "old/b.jsonl.gz")
    feed.write('{"name": "shop"}', "package.json")
    feed.write("Notes", "README.md")
    assert feed.paths(feed.folder).corrections == 2
    [notice] = feed.notices
    assert "passed over 1 file, such as" in notice


def test_a_folder_without_exports_is_an_error(feed):
    with pytest.raises(InputError, match="holds no CSV"):
        feed.paths(feed.folder)
    feed.write('{"name": "shop"}', "package.json")
    with pytest.raises(InputError, match="no file in this folder is a log or a table"):
        feed.paths(feed.folder)


@pytest.mark.parametrize("content", ["", "[]", '{"data": []}', "event_type,sender\n"])
def test_an_export_of_nothing(feed, content):
    assert counts(feed(content)) == (0, 0, 0, 0)


def test_broken_lines_of_a_transcript_are_counted(feed):
    lines = as_lines(session(1, prompt("hi"), *refused("use pnpm")))
    assert counts(feed(f'ted": 1}}\n{lines}{{"type": "us')) == (2, 1, 1, 2)
    assert "passed over 2 broken lines, from line 1" in feed.notices[0]


def test_an_origin_does_not_give_away_the_folder(feed):
    feed([row(1)])
    assert feed.corrected[0].origin == "export:2"


def test_progress_runs_to_the_end_once(feed):
    path, steps = feed.write(as_csv([row(n) for n in range(2000)])), []
    ingest(
        feed.store,
        [path],
        ReadOptions(),
        notify=print,
        progress=lambda *step: steps.append(step[1:]),
    )
    size = path.stat().st_size
    assert steps == sorted(steps)
    assert steps[0][0] < size
    assert steps.index((size, size)) == len(steps) - 1
