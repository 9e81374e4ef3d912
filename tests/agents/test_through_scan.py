import itertools
import json

import pytest

from tests.support.agents import (
    approval,
    comment,
    forked,
    page,
    prompt,
    recurrence,
    refused,
    resumed,
    rollout,
    session,
    write_lines,
)

CORRECTION = "No, always use pnpm here, not npm."
pytestmark = pytest.mark.usefixtures("no_models")


def scan(cli, *files):
    return json.loads(cli("scan", *files, "--json").stdout)["candidates"]


def ready(candidates):
    return [candidate for candidate in candidates if candidate["status"] == "ready"]


def install(package, feedback="use pnpm, not npm"):
    return refused(feedback, given={"command": f"npm install {package}"})


def test_refusals_in_three_conversations_make_one_rule(cli, tmp_path):
    for day in (1, 2, 3):
        write_lines(tmp_path / f"logs/{day}.jsonl", session(day, prompt("hi"), *install(day)))
    [found] = ready(scan(cli, tmp_path / "logs"))
    assert found["match"] == {"tool": "Bash", "subject": "npm install *"}
    assert (found["scope"], found["count"]) == ("shop", 3)
    assert "pnpm" in found["text"]


def test_three_refusals_in_one_conversation_count_once(cli, tmp_path):
    records = session(1, prompt("hi"), *install("a"), *install("b"), *install("c"))
    assert {each["count"] for each in scan(cli, write_lines(tmp_path / "a.jsonl", records))} == {1}


def test_resumes_and_forks_count_once_in_any_order(cli, tmp_path):
    whole = session(1, prompt("hi"), prompt(CORRECTION), prompt(f"Again: {CORRECTION}"))
    copies = {"a": whole[:2], "b": resumed(whole, "b"), "c": forked(whole, "c")}
    files = [write_lines(tmp_path / f"{name}.jsonl", copies[name]) for name in copies]
    for order in itertools.permutations(files):
        assert {each["count"] for each in scan(cli, *order)} == {1}


def test_an_injected_reminder_is_not_the_persons_words(cli, tmp_path):
    reminder = "<system-reminder>Always run the linter before you answer.</system-reminder>"
    for folder, typed in (("bare", ""), ("typed", "\nuse uv, not pip")):
        for day in (1, 2, 3):
            write_lines(tmp_path / folder / f"{day}.jsonl", session(day, prompt(reminder + typed)))
    assert scan(cli, tmp_path / "bare") == []
    [found] = scan(cli, tmp_path / "typed")
    assert (found["text"], found["count"]) == ("Use uv, not pip.", 3)


def test_one_correction_in_three_places(cli, tmp_path):
    files = [
        write_lines(tmp_path / "claude.jsonl", session(1, prompt(CORRECTION))),
        write_lines(tmp_path / "codex.jsonl", rollout("t1", CORRECTION)),
        write_lines(tmp_path / "reviews.json", [[comment(n, 7, CORRECTION)] for n in (1, 2)]),
    ]
    [found] = ready(scan(cli, *files))
    assert (found["scope"], found["count"]) == ("shop", 3)


def test_soat_pages_and_recurrences_overlap_without_counting_twice(cli, tmp_path):
    rejected = [approval(n, "rejected", {"to": "all@example.com"}) for n in (1, 2, 3)]
    approved = approval(4, "approved", {"to": "ann@example.com"})
    files = [
        write_lines(tmp_path / "recurrences.json", [page(recurrence(1, 2, 3))]),
        write_lines(tmp_path / "pages.json", [page(*rejected), page(rejected[2], approved)]),
    ]
    for order in itertools.permutations(files):
        [found] = ready(scan(cli, *order))
        assert found["match"] == {"tool": "send_email", "arguments": {"to": "all@example.com"}}
        assert sorted(found["evidence"]) == ["apr_1", "apr_2", "apr_3"]


def test_an_edit_becomes_a_rule_without_the_password_beside_it(cli, tmp_path):
    call = {"currency": "USD", "db": "postgres://app:FAKEpw123@db.example.com/x"}
    edits = [
        approval(n, "approved", call, "pay", edited_arguments=call | {"currency": "EUR"})
        for n in (1, 2, 3)
    ]
    candidates = scan(cli, write_lines(tmp_path / "a.json", [page(*edits)]))
    assert "change `currency` from USD to EUR" in ready(candidates)[0]["text"]
    assert "FAKEpw123" not in json.dumps(candidates)
