"""Evidence can be corrected by reading its source again, and unchanged files are skipped."""

import os

import pytest

from prefpolicy.readers import registry
from tests.support.feed import counts, row, without
from tests.support.repo import write_csv

BOT = [row(number, actor="bot") for number in (1, 2, 3)]
NAMELESS = ("id", "item_id")


def aged(path):
    os.utime(path, (1_780_000_000, 1_780_000_000))
    return path


@pytest.mark.parametrize(
    "later",
    [BOT, [*BOT, row(4, "created")], [row(4, "created"), *BOT]],
    ids=["the same", "grown", "exported again"],
)
def test_reading_again_with_another_map_corrects_the_evidence(repo, feed, later):
    repo.run("propose", feed.write(BOT), "--map", "user=bot")
    assert repo.proposals()
    assert repo.json("propose", feed.write(later))["candidates"] == []
    assert not repo.proposals()


def test_a_run_says_once_that_it_replaces_earlier_readings(repo, feed):
    files = [feed.write([each], f"{each['id']}.csv") for each in BOT]
    assert "replaces" not in repo.run("propose", *files, "--map", "user=bot").stderr
    assert "1.csv and 2 other files: this reading replaces" in repo.run("propose", *files).stderr
    assert not repo.proposals()


def test_a_pipe_is_known_by_its_content(repo, feed):
    content = feed.write(without(BOT, *NAMELESS)).read_text()
    repo.run("propose", "-", "--map", "user=bot", stdin=content)
    assert repo.json("propose", "-", stdin=content)["candidates"] == []


def test_other_rows_at_the_same_path_accumulate_whatever_the_options(feed):
    feed([row(1), row(2)], project="shop")
    feed([row(3)], project="web")
    assert [item.project for item in feed.corrected] == ["shop", "shop", "web"]


def test_erasing_a_source_leaves_the_others_and_lets_it_be_read_again(repo, feed):
    wrong, other = feed.write([row(1), row(2), row(3)], "wrong.csv"), feed.write([row(3)], "b.csv")
    repo.run("propose", aged(wrong), aged(other))
    assert repo.json("erase", "--source", wrong)["erased"] == 3
    assert [each["count"] for each in repo.json("propose", other)["candidates"]] == [1]
    assert not repo.proposals()
    assert [each["count"] for each in repo.json("propose", wrong)["candidates"]] == [3]


def test_an_unchanged_file_is_not_parsed_again(feed, monkeypatch):
    parsed, read = [], registry.read
    monkeypatch.setattr(registry, "read", lambda source: parsed.append(1) or read(source))
    path = aged(feed.write([row(1), row(2, "created")]))
    assert [counts(feed.paths(path)) for _ in range(2)] == [(2, 1, 1, 0), (2, 1, 0, 0)]
    assert len(parsed) == 1
    feed.paths(path, for_model=True)
    assert len(parsed) == 2
    assert feed.paths(aged(feed.write([row(3), row(2, "created")])), for_model=True).new == 1


@pytest.mark.parametrize("coarse", ["09:15", "09:15:30", "09:15:31", "09:15:30.654", ""])
@pytest.mark.parametrize("step", [1, -1], ids=["finer first", "coarser first"])
def test_the_same_row_at_a_coarser_time_is_the_same_row(feed, coarse, step):
    for clock in ("09:15:30.654321", coarse)[::step]:
        feed(without([row(n, ts=f"2026-08-0{n} {clock}") for n in (1, 2)], *NAMELESS))
    assert [item.ts[10:] for item in feed.corrected] == ["T09:15:30.654321Z"] * 2


def test_rows_of_one_file_that_share_a_minute_are_two(feed):
    rows = [row(1, ts=f"2026-08-01 09:15:{second}") for second in ("00", "30")]
    feed(without(rows, *NAMELESS))
    feed(without([row(1, ts="2026-08-01 09:15")] * 2, *NAMELESS))
    assert len(feed.corrected) == 2


def test_a_source_is_erased_by_the_path_that_read_it(repo):
    write_csv(repo.path / "audit.csv", [row(number) for number in (1, 2, 3)])
    repo.run("propose", "audit.csv")
    assert repo.json("erase", "--source", "audit.csv")["erased"] == 3
