"""A person who answers short messages sooner is offered a shorter `response_length`."""

import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import agents
from tests.support.repo import write_csv
from tests.support.words import candidates

KEY = "communication.response_length"
START = datetime(2025, 3, 1, 9, tzinfo=UTC)


def impatient(rng, words):
    return words / 4 + rng.uniform(5, 40) + (rng.uniform(600, 1800) if words > 200 else 0)


def reading_at(speed):
    return lambda rng, words: words * 60 / speed + rng.lognormvariate(3, 1.5)


def prefers_long(rng, words):
    return rng.uniform(20, 60) if words > 200 else rng.uniform(600, 1800)


def sleeps_on_long_ones(rng, words):
    return rng.uniform(3, 4) * 3600 if words > 200 else 30


def exchanges(delay, days=range(14), each=6, longest=500):
    """By day, the length of each of the agent's messages and the delay of its answer."""
    found = {}
    for day in days:
        rng = random.Random(day)
        ranges = [((20, 60), (300, longest))[(day + n) % 2] for n in range(each)]
        found[day] = [(words := rng.randint(*span), delay(rng, words)) for span in ranges]
    return found


def messages(day, timed):
    """Each as whether the agent sent it, its time and its text."""
    now = START + timedelta(day)
    yield False, now, f"Start on part {day}"
    for number, (words, delay) in enumerate(timed):
        yield True, (now := now + timedelta(seconds=10)), " ".join(["lorem"] * words)
        yield False, (now := now + timedelta(seconds=delay)), f"go on {number}"


def rows(by_day, **fields):
    return [
        {"ts": f"{when:%FT%TZ}", "actor": "agent" if by_agent else "user", "text": text}
        | {"event_type": "message", "item_id": f"chat-{day}", **fields}
        for day, timed in by_day.items()
        for by_agent, when, text in messages(day, timed)
    ]


def transcript(day, timed):
    said = (
        {"type": "assistant" if by_agent else "user", "message": {"content": text}}
        | {"timestamp": f"{when:%FT%T}.250Z"}
        for by_agent, when, text in messages(day, timed)
    )
    return agents.session(day + 1, *said)


def stored(repo):
    with closing(sqlite3.connect(repo.path / ".git/prefpolicy/evidence.sqlite3")) as db:
        return db.execute("SELECT count(*) FROM delays").fetchone()[0]


def test_it_is_offered_once_and_accepted(repo, propose):
    [found] = propose(rows(exchanges(impatient)))
    assert (found["text"], found["count"]) == (f"{KEY}: under 100 words", 28)
    assert "28 exchanges" in repo.git("log", "-1", f"prefpolicy/rule/{found['id']}")
    assert "not in this machine" not in repo.run("show", found["id"]).stdout
    repo.run("accept", found["id"])
    [rule] = repo.json("show")["rules"]
    assert (rule["key"], rule["value"], rule["basis"]) == (KEY, "under 100 words", "observed")
    assert (propose(rows(exchanges(impatient))), repo.proposals()) == ([], [])
    assert b"lorem" not in (repo.path / ".git/prefpolicy/evidence.sqlite3").read_bytes()


@pytest.mark.parametrize(
    "delay", [reading_at(300), reading_at(110), prefers_long, sleeps_on_long_ones]
)
def test_nothing_for_reading_time_breaks_or_a_taste_for_length(scan, delay):
    assert scan(rows(exchanges(delay, range(40)))) == []


@pytest.mark.parametrize("seed", range(5))
def test_nothing_with_the_times_shuffled(scan, seed):
    by_day = exchanges(impatient, range(40))
    delays = [delay for timed in by_day.values() for _, delay in timed]
    random.Random(seed).shuffle(delays)
    mixed = {day: [(words, delays.pop()) for words, _ in timed] for day, timed in by_day.items()}
    assert scan(rows(mixed)) == []


def test_one_long_conversation_counts_in_parts(repo, propose):
    [found] = propose(rows(exchanges(impatient, range(1), each=96)))
    assert (found["status"], found["count"]) == ("proposed", 24)
    repo.run("accept", found["id"])
    repo.run("check", "--strict")


def test_a_few_replies_are_not_enough(scan):
    assert scan(rows(exchanges(impatient, range(3)))) == []


@pytest.mark.parametrize(
    ("export", "count"),
    [
        (rows(exchanges(impatient))[::-1], 28),
        (rows(exchanges(impatient), item_id=""), 28),
        (rows(exchanges(impatient, range(24), each=1)), 12),
    ],
    ids=["newest first", "no ids", "one exchange each"],
)
def test_other_shapes_of_export(scan, export, count):
    [found] = scan(export)
    assert (found["status"], found["count"]) == ("ready", count)


def test_a_transcript_its_fork_and_its_export_count_once(repo, tmp_path, no_models):
    by_day = exchanges(impatient)
    for day, timed in by_day.items():
        records = transcript(day, timed)
        agents.write_lines(tmp_path / f"logs/{day}.jsonl", records)
        agents.write_lines(tmp_path / f"logs/{day}-fork.jsonl", agents.forked(records, f"f{day}"))
    for source in ("logs", "logs", write_csv(tmp_path / "same.csv", rows(by_day))):
        [found] = candidates(repo.run, "propose", tmp_path / source)
        assert (found["count"], stored(repo)) == (28, 14 * 6)


def test_an_interruption_is_no_answer(repo, tmp_path, no_models):
    opening, said, answer = transcript(0, [(30, 20)])
    call = said | {"message": {"content": [{"type": "tool_use", "id": "t", "name": "Bash"}]}}
    repo.run("propose", agents.write_lines(tmp_path / "a.jsonl", [opening, said, call, answer]))
    assert stored(repo) == 0


@pytest.mark.parametrize(
    ("value", "statuses"),
    [("detailed", ["held"]), ("400 words", ["held"]), ("concise", []), ("2 sentences", [])],
)
def test_a_stated_value_stands(repo, propose, value, statuses):
    repo.run("set", KEY, value)
    assert [each["status"] for each in propose(rows(exchanges(impatient)))] == statuses
    assert repo.proposals() == []


def test_a_learned_value_is_shortened_only_on_later_evidence(repo, propose, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2025-03-20T00:00:00Z")
    repo.commit_rule("length", "Be thorough.", "2025-03-20", key=KEY, value=400, basis="observed")
    assert propose(rows(exchanges(impatient))) == []
    [found] = propose(rows(exchanges(impatient, range(30, 44))))
    repo.run("accept", found["id"])
    assert [rule["value"] for rule in repo.json("show")["rules"]] == ["under 100 words"]


def test_an_open_proposal_keeps_its_value_until_its_evidence_is_outweighed(repo, propose):
    [first] = propose(rows(exchanges(impatient)))
    [second] = propose(rows(exchanges(impatient, range(14, 34), longest=3000)))
    assert (second["id"], second["text"]) == (first["id"], first["text"])
    propose(rows(exchanges(prefers_long, range(34, 48))))
    assert repo.proposals() == [first["id"]]
    propose(rows(exchanges(prefers_long, range(48, 70))))
    assert repo.proposals() == []


def test_a_dismissal_lasts(repo, propose):
    [found] = propose(rows(exchanges(impatient)))
    repo.run("dismiss", found["id"])
    [again] = propose(rows(exchanges(impatient, range(14, 50), longest=3000)))
    assert (again["status"], repo.proposals()) == ("dismissed", [])


@pytest.mark.parametrize("how", [("--before", "2025-06-01"), ("--sender", "ann@example.com")])
def test_what_is_erased_stays_away_and_its_proposal_goes(repo, propose, how):
    export = rows(exchanges(impatient), sender="ann@example.com")
    propose(export)
    assert repo.json("erase", *how)["erased"] == 14
    assert (propose(export), stored(repo), repo.proposals()) == ([], 0, [])


def test_erasing_the_source(repo, propose, tmp_path):
    propose(rows(exchanges(impatient)))
    repo.run("erase", "--source", tmp_path / "export.csv")
    assert stored(repo) == 0


def test_a_new_reply_has_nothing_mined_again(repo, propose, monkeypatch):
    propose(rows(exchanges(reading_at(240))))
    monkeypatch.delattr("prefpolicy.runs.mining.Mining")
    assert propose(rows(exchanges(reading_at(240), range(15)))) == []
    assert stored(repo) == 15 * 6
