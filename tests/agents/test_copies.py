"""A prompt is stored once and read once, whichever copies of it arrive, and in whatever order."""

import json
import shutil
import sqlite3
from contextlib import closing
from itertools import permutations

import pytest

from tests.agents.test_from import counted
from tests.support import agents, logs
from tests.support.agents import codex_line, write_lines
from tests.support.llm import TEST, study
from tests.support.logs import REPLY, SAID

pytestmark = pytest.mark.usefixtures("no_models")
LOG = "The build failed.\nNever mind the warning about the cart."
PASTES = {
    "marked": f'\n\n<pasted_content id="3f">\n{LOG}\n</pasted_content id="3f">\n\n',
    "inline": "cart.py failed at line 7",
}


def typed(day):
    """The prompts of one conversation. `{}` is where something was pasted."""
    return [f"Build page {day} now", SAID, f"Page {day} broke with {{}} so where is the test?"]


class Claude:
    """Writes each of Claude Code's three copies of the same conversations."""

    name = "claude"

    def __init__(self, home, repo, days=(1, 2, 3), paste="marked"):
        self.home, self.repo, self.days, self.paste = home, repo, days, PASTES[paste]

    def records(self, day, texts):
        reply = {"type": "assistant", "message": {"content": REPLY}}
        turns = [turn for text in texts for turn in (agents.prompt(text), reply)]
        return agents.session(day, *turns, cwd=str(self.repo.path))

    def path(self, day):
        return self.home / f".claude/projects/p/s{day}.jsonl"

    def line(self, day, number, text):
        when = logs.millis(day) + number * 120_000 + 270
        shown = text.format("[Pasted text #1 +2 lines]")
        folder = str(self.repo.path)
        return {"display": shown, "timestamp": when, "project": folder, "sessionId": f"s{day}"}

    def whole(self, day):
        return [each.format(self.paste) for each in typed(day)]

    def hook(self):
        for day in self.days:
            for number, text in enumerate(self.whole(day)):
                so_far = self.records(day, self.whole(day)[:number])
                path = write_lines(self.home / "live" / self.path(day).name, so_far)
                payload = {"session_id": f"s{day}", "cwd": str(self.repo.path), "prompt": text}
                payload["transcript_path"] = str(path)
                with pytest.MonkeyPatch.context() as patch:
                    patch.setattr("time.time", lambda: logs.millis(day) / 1000 + number * 120)  # noqa: B023
                    self.repo.run("capture", "--hook", stdin=json.dumps(payload))

    def history(self):
        lines = [self.line(day, *each) for day in self.days for each in enumerate(typed(day))]
        write_lines(self.home / f".{self.name}/history.jsonl", lines)

    def transcript(self):
        for day in self.days:
            write_lines(self.path(day), self.records(day, self.whole(day)))


class Codex(Claude):
    name = "codex"

    def records(self, day, texts):
        records = agents.rollout(f"s{day}", cwd=str(self.repo.path))
        for text in texts:
            records.append(codex_line("event_msg", type="user_message", message=text))
            records.append(codex_line("event_msg", type="agent_message", message=REPLY))
        return [each | {"timestamp": logs.stamp(day)} for each in records]

    def path(self, day):
        return self.home / f".codex/sessions/2026/09/rollout-{day}.jsonl"

    def line(self, day, number, text):
        when = logs.millis(day) // 1000
        return {"session_id": f"s{day}", "ts": when, "text": text.format(self.paste)}


def sent(requests):
    return [each for request in requests for each in request.get("messages", ())]


def lesson_counts(repo):
    found = repo.json("scan", "--all", "--llm", "none")["candidates"]
    return [each["count"] for each in found if each["text"] == TEST]


def stored(repo, query):
    with closing(sqlite3.connect(repo.path / ".git/prefpolicy/evidence.sqlite3")) as db:
        return db.execute(query).fetchall()


ORDERS = list(permutations(("hook", "history", "transcript")))
KINDS = [(Claude, "marked"), (Claude, "inline"), (Codex, "inline")]


# Every order meets both agents, one with a model and one without. Claude's pastes take turns.
@pytest.mark.parametrize(
    ("order", "has_model", "kind", "paste"),
    [
        pytest.param(order, has_model, *kind, id="-".join([*order, kind[0].name, kind[1]]))
        for n, order in enumerate(ORDERS)
        for kind, has_model in [(KINDS[n // 2 % 2], n % 2 == 0), (KINDS[2], n % 2 == 1)]
    ],
)
def test_each_prompt_is_read_once(user, shop, order, has_model, kind, paste):
    agent, messages = kind(user, shop, paste=paste), []
    reading = ("--from", agent.name, "--everywhere")
    if has_model:
        shop.git("config", "prefpolicy.llm", "cmd:true")
    for copy in order:
        getattr(agent, copy)()
        if has_model:
            messages += sent(study(shop, *reading))
        else:
            shop.run("propose", *reading)
        # So that the next copy meets this one only in the store.
        shutil.rmtree(user / f".{agent.name}", ignore_errors=True)
    agent.history()
    agent.transcript()
    messages += sent(study(shop, *reading))

    assert len(messages) == 9
    assert len({each["text"] for each in messages}) == 7
    if not has_model or order[0] != "history":
        assert [each.get("context") for each in messages].count(REPLY) == 6
    assert stored(shop, "SELECT count(*), max(text) FROM messages") == [(9, "")]
    assert stored(shop, "SELECT count(*) FROM messages WHERE context != ''") == [(3,)]
    assert lesson_counts(shop) == [3]
    assert [count for _, count in counted(shop, "--llm", "none")] == [3]


def test_what_the_hook_recorded_without_a_model_reaches_one_later(user, shop):
    agent = Claude(user, shop, days=range(1, 21))
    for write in (agent.hook, agent.history, agent.transcript):
        write()
    messages = sent(study(shop, "--from", "claude"))
    assert [each["context"] for each in messages if each["text"] == SAID] == [REPLY] * 20
    assert len(messages) == 60


@pytest.mark.parametrize("kind", [Claude, Codex])
def test_the_counts_leave_out_history_lines_that_a_transcript_has(user, shop, kind):
    agent, reading = kind(user, shop), ("--from", kind.name, "--everywhere")
    agent.history()
    alone = shop.json("propose", *reading)
    agent.transcript()
    agent.path(3).unlink()
    for command in ("scan", "propose", "scan"):
        both = shop.json(command, *reading)
        assert (both["rows"], both["corrections"]) == (9, alone["corrections"])
    named = shop.run("scan", user / f".{kind.name}", "--everywhere")
    assert "Read 9 rows, 3 corrections." in named.stdout


def test_a_marked_paste_is_not_the_persons_words_unless_it_is_all(user, shop):
    logs.claude(user, shop.path, 1, f"Have a look please {PASTES['marked']}")
    assert "cart" not in json.dumps(sent(study(shop, "--from", "claude")))
    logs.claude(user, shop.path, 2, PASTES["marked"])
    assert "cart" in json.dumps(sent(study(shop, "--from", "claude")))


def thread(user, shop, number, *records, **header):
    name = f"0000000{number}-aaaa"
    lines = [*agents.rollout(name, cwd=str(shop.path), **header), *records]
    return write_lines(
        user / f".codex/sessions/{number}/rollout-2026-09-01T08-00-00-{name}.jsonl", lines
    )


def event(kind, message=None, **fields):
    return codex_line("event_msg", type=kind, message=message, **fields)


@pytest.mark.parametrize("copies", ["rollouts", "hook", "history"])
def test_a_fork_of_a_fork_is_the_first_conversation(user, shop, copies):
    shop.git("config", "prefpolicy.llm", "cmd:true")
    header, history = {}, []
    for number, text in enumerate(
        (SAID, "Now go on with the page", "I said: always use pnpm here.")
    ):
        path = thread(user, shop, number, **header)
        name = f"0000000{number}-aaaa"
        if copies == "hook":
            payload = {"session_id": name, "turn_id": "t", "transcript_path": str(path)}
            shop.run("capture", "--hook", stdin=json.dumps(payload | {"prompt": text}))
        history.append({"session_id": name, "ts": logs.millis(2) // 1000, "text": text})
        thread(
            user,
            shop,
            number,
            event("user_message", text),
            event("agent_message", f"Reply {number}"),
            **header,
        )
        base = {"thread_id": name, "end_byte_offset": path.stat().st_size}
        header = {"forked_from_id": name, "history_base": base}
    files = {"rollouts": ["--from", "codex"], "hook": []}
    files["history"] = [write_lines(user / ".codex/history.jsonl", history), "--everywhere"]
    messages = sent(study(shop, *files[copies]))
    assert [each["conversation"] for each in messages] == ["c1"] * 3
    if copies != "history":
        assert {each.get("context") for each in messages} == {None, "Reply 0", "Reply 1"}
    assert sent(study(shop, "--from", "codex")) == []
    assert {count for _, count in counted(shop, "--llm", "none")} == {1}


@pytest.mark.parametrize("order", [("claude", "codex"), ("codex", "claude")])
@pytest.mark.parametrize("has_ledger", [True, False])
def test_codexs_import_of_a_claude_conversation_counts_once(user, shop, order, has_ledger):
    original, records = logs.claude(user, shop.path, 1), []
    for number, text in enumerate((logs.opening(1), SAID)):
        when = logs.millis(1) // 1000 + number * 120
        records += [
            event("task_started", turn_id=f"external-import-turn-{number}", started_at=when)
        ]
        records += [event("user_message", text), event("agent_message", REPLY)]
    records += [event("agent_message", "<EXTERNAL SESSION IMPORTED>"), event("task_started")]
    thread(user, shop, 1, *records, event("user_message", "Now add a footer to it"))
    if has_ledger:
        entry = {"source_path": str(original), "imported_thread_id": "00000001-aaaa"}
        logs.write(user / ".codex/external_agent_session_imports.json", {"records": [entry]})
    messages = [each for agent in order for each in sent(study(shop, "--from", agent))]
    assert sorted(each["text"] for each in messages) == [
        logs.opening(1),
        SAID,
        "Now add a footer to it",
    ]
    assert "IMPORTED" not in json.dumps(messages)
    assert counted(shop) == [("shop", 1)]
    if has_ledger:
        assert stored(shop, "SELECT count(DISTINCT conversation) FROM messages") == [(1,)]
