"""Each agent's log gives what the person typed and refused, and nothing else."""

import json
import random
import sqlite3
from contextlib import closing, suppress
from dataclasses import astuple

import pytest

from prefpolicy.errors import InputError
from prefpolicy.readers.ingest import read_events
from prefpolicy.readers.options import ReadOptions
from tests.read.test_fuzz import RUNS, with_typos, with_wrong_values
from tests.support import logs
from tests.support.logs import COMMAND, REASON, REPLY, SAID

WITH_REASON = (logs.cline_session, logs.copilot_cli, logs.cline, logs.roo, logs.openai)
WITH_REASON += (logs.opencode, logs.opencode_files, logs.opencode_export)
WITHOUT_REASON = (logs.cursor_state, logs.copilot_chat, logs.copilot_changes)
WITHOUT_REASON += (logs.gemini, logs.aider)
every_log = pytest.mark.parametrize("write", logs.ALL)


@pytest.fixture
def written(tmp_path):
    (tmp_path / "my shop").mkdir()
    return lambda write: write(tmp_path / "home", tmp_path / "my shop", 1)


def read(path):
    notices = []
    return list(read_events([path], ReadOptions(), notify=notices.append)), notices


@every_log
def test_only_the_persons_words_and_refusals_are_read(written, write):
    events, notices = read(written(write))
    messages = [each for each in events if each.type == "message" and each.text]
    assert [each.text for each in messages] == [logs.opening(1), SAID]
    assert messages[1].context == ("" if "history" in write.__name__ else REPLY)
    refusals = [(each.tool, each.subject, each.text) for each in events if each.type == "rejected"]
    expected = [("Bash", COMMAND, REASON * (write in WITH_REASON))]
    assert refusals == (expected if write in WITH_REASON + WITHOUT_REASON else [])
    placed = write not in (logs.codex_history, logs.openai, logs.anthropic)
    assert {(each.project, each.item) for each in events} == {("my shop" * placed, events[0].item)}
    undated = (logs.cursor_text, logs.openai, logs.anthropic)
    assert messages[1].ts[:13] == ("" if write in undated else "2026-09-01T08")
    assert not notices


@every_log
def test_windows_line_endings_and_a_byte_order_mark_change_nothing(written, write):
    path = written(write)
    before = read(path)
    if path.suffix not in (".db", ".vscdb"):
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert read(path) == before


@every_log
def test_damage_never_crashes(feed, written, write):
    path = written(write)
    whole = path.read_bytes()
    for seed in range(RUNS):
        chance = random.Random(seed)
        path.write_bytes(whole)
        if path.suffix in (".db", ".vscdb"):
            damage_rows(path, chance)
        elif seed % 2 and "json" in path.suffix:
            text = whole.decode()
            records = map(json.loads, text.splitlines() if path.suffix == ".jsonl" else [text])
            logs.write_lines(path, [with_wrong_values(each, chance) for each in records])
        else:
            path.write_text(with_typos(whole.decode(), chance), encoding="utf-8")
        with suppress(InputError):
            feed.paths(path)
    assert json.dumps(list(map(astuple, feed.store.timeline())), ensure_ascii=False).encode()


def damage_rows(path, chance):
    def damaged(value):
        is_json = value and chance.random() < 0.8
        return json.dumps(with_wrong_values(json.loads(value), chance)) if is_json else b"\xff{"

    columns = (
        {"cursorDiskKV": "value"} if "vsc" in path.suffix else {"message": "data", "part": "data"}
    )
    with closing(sqlite3.connect(path)) as db, db:
        db.create_function("damaged", 1, damaged)
        for table, column in columns.items():
            db.execute(f"UPDATE {table} SET {column} = damaged({column})")


@pytest.mark.parametrize(
    "write", [logs.cursor, logs.copilot_changes, logs.copilot_cli, logs.gemini, logs.claude_history]
)
def test_an_unknown_record_is_counted(written, write):
    path = written(write)
    before, _ = read(path)
    path.write_text(path.read_text() + '{"type": "hologram", "project": "x"}\n')
    assert read(path) == (before, [f"{path}: passed over 1 record of an unknown kind."])


def test_a_file_that_yields_nothing_says_why(tmp_path):
    header = {"sessionId": "s", "projectHash": "0"}
    for record, cause in (
        (header, "nothing that a person"),
        (header | {"kind": "subagent"}, "sub-"),
    ):
        events, [notice] = read(logs.write(tmp_path / "session.json", record))
        assert not events
        assert cause in notice


def test_a_subtasks_opening_prompt_is_the_models(written):
    path = written(logs.roo_shown)
    logs.write(path.with_name("history_item.json"), {"parentTaskId": "t"})
    assert [each.text for each in read(path)[0]] == [SAID]


def test_a_database_is_read_while_its_program_writes(written):
    path = written(logs.cursor_state)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("UPDATE cursorDiskKV SET value = replace(value, 'pnpm', 'bun')")
        db.execute("BEGIN IMMEDIATE")
        db.execute("DELETE FROM cursorDiskKV")
        files = {each: each.read_bytes() for each in (path, path.with_name(f"{path.name}-wal"))}
        assert read(path)[0][-1].text == SAID.replace("pnpm", "bun")
        assert files == {each: each.read_bytes() for each in files}


def test_rows_with_a_role_stay_rows_when_they_are_mapped(feed):
    rows = '{"role": "user", "content": "Always use pnpm.", "what": "correction", "n": 7}\n'
    feed(rows, mapping={"event_type": "what", "text": "content", "id": "n"})
    assert [each.row for each in feed.corrected] == ["7"]
