"""The hook's events, and the runs that they start. No agent is run: see tests/programs."""

import json
import os
import signal
import sys
import time

import psutil
import pytest

from prefpolicy.runs.schedule import DAILY_RUNS
from tests.support.llm import ASKS, TEST
from tests.support.repo import Repo
from tests.support.setup import files_in, script

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and sh")


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Agent:
    """Sends the events that an agent would. The runs that follow are this process's children."""

    def __init__(self, repo):
        self.repo, self._starts = repo, 0

    def event(self, name, session, env=None, **fields):
        payload = {"hook_event_name": name, "session_id": session, "cwd": str(self.repo.path)}
        stdin = json.dumps(payload | fields)
        done = self.repo.run("capture", "--hook", "--only-here", stdin=stdin, env=env)
        assert done.stderr == ""
        return done.stdout

    def says(self, text, session, ending="Stop", **options):
        self.event("UserPromptSubmit", session, prompt=text)
        assert self.event(ending, session, **options) == ""

    def converses(self, *texts):
        for text in texts:
            self.says(text, text)
            self.rests()

    def earns_a_rule(self):
        """As three conversations, but with one run."""
        for text in ASKS:
            self.event("UserPromptSubmit", text, prompt=text)
        self.event("Stop", text)
        self.rests()

    def notice(self, **fields):
        self._starts += 1
        printed = self.event("SessionStart", f"start{self._starts}", **fields)
        return printed and json.loads(printed)["systemMessage"]

    def runs(self):
        return [each for each in psutil.Process().children() if self._is_run(each)]

    def _is_run(self, process):
        try:
            return process.status() != "zombie" and process.cwd() == str(self.repo.path)
        except psutil.Error:
            return False

    def rests(self):
        until(lambda: not self.runs())


@pytest.fixture
def agent(repo, model):
    repo.run("init", "--no-hooks", "--auto", *model.flags)
    yield (agent := Agent(repo))
    for run in agent.runs():
        run.terminate()


def edit_note(repo, name, **fields):
    path = repo.path / ".git/prefpolicy" / name
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def waiting_for(path):
    return f"while not os.path.exists({str(path)!r}): time.sleep(0.05)"


def test_three_conversations_give_a_proposal_and_a_notice(repo, agent, model, tmp_path):
    repo.git("init", "--bare", tmp_path / "remote")
    repo.git("remote", "add", "origin", tmp_path / "remote")
    repo.write("draft.txt", "unfinished")
    script(repo, ".git/hooks/reference-transaction", f"#!/bin/sh\ntouch {tmp_path}/fired\n")
    (repo.path / "policy/preferences.md").unlink()
    before = {path: data for path, data in files_in(repo.path).items() if ".git" not in path.parts}
    agent.converses(*ASKS[:2])
    assert agent.notice() == ""
    agent.converses(ASKS[2])
    assert agent.notice() == "prefpolicy: 1 rule to review: run `prefpolicy review` in a terminal."
    assert agent.notice(source="compact") == ""
    assert model.sent == list(ASKS)
    assert before == {p: data for p, data in files_in(repo.path).items() if ".git" not in p.parts}
    assert not (tmp_path / "fired").exists() and repo.git("ls-remote", "origin") == ""

    status = repo.json("status")
    assert (status["proposals"], status["unread"], status["problems"]) == (repo.proposals(), 0, [])
    run = status["last_run"]
    assert (run["result"], run["messages"], run["requests"], run["opened"]) == ("finished", 1, 2, 1)
    assert f"{DAILY_RUNS} runs a day, with 200 messages each; 3 so far" in repo.run("status").stdout
    repo.git("merge", "--squash", f"prefpolicy/rule/{repo.proposals()[0]}")
    repo.git("commit", "-m", TEST)
    assert agent.notice() == ""


@pytest.mark.parametrize("ending", ["Stop", "AfterAgent", "SessionEnd"])
def test_a_run_starts_only_if_something_is_new(repo, agent, model, ending):
    agent.says(ASKS[0], "a", ending)
    agent.rests()
    agent.event(ending, "b")
    assert (agent.runs(), model.sent) == ([], [ASKS[0]])


def test_nothing_runs_unless_this_clone_asked_for_it(repo, agent, model):
    repo.run("init", "--no-hooks", "--no-auto")
    repo.write("tracked", "[prefpolicy]\nauto = true\n")
    repo.git("config", "include.path", "../tracked")
    agent.says(ASKS[0], "a")
    assert agent.runs() == [] and repo.json("status")["unread"] == 1


def test_a_hooks_environment_cannot_choose_the_model(repo, agent, model, tmp_path):
    agent.says(ASKS[0], "a", env={"PREFPOLICY_LLM": f"cmd:touch {tmp_path}/ran"})
    agent.rests()
    assert model.sent == [ASKS[0]] and not (tmp_path / "ran").exists()


def test_other_repositories_and_our_own_requests_start_nothing(repo, agent, tmp_path):
    agent.says(ASKS[0], "a", cwd=str(tmp_path))
    agent.says(ASKS[1], "b", env={"PREFPOLICY_MODEL_CALL": "1"})
    assert agent.runs() == []


def test_a_plugins_hook_is_silent_where_there_is_no_policy(cli, tmp_path):
    for name in ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"):
        stdin = json.dumps({"hook_event_name": name, "prompt": ASKS[0]})
        assert cli("capture", "--hook", "--only-here", stdin=stdin).output == ""


def test_a_plugin_brings_the_model_no_prompts_of_another_agent(repo, agent):
    repo.run("init", "--no-hooks", "--from", "claude")
    agent.event("BeforeAgent", "g", prompt="What does the file zebra.py do?")
    agent.event("UserPromptSubmit", "c", prompt="What does the file horse.py do?")
    assert repo.json("status")["unread"] == 1


def test_a_plugin_acts_only_between_init_and_uninstall(repo, agent, tmp_path):
    agent.earns_a_rule()
    repo.run("uninstall")
    repo.git("clone", "-q", ".", tmp_path / "clone")
    for clone in (repo, Repo(tmp_path / "clone")):
        before, plugin = files_in(clone.path / ".git"), Agent(clone)
        plugin.says("No, use pnpm, not npm.", "later")
        assert plugin.notice() == ""
        assert files_in(clone.path / ".git") == before


def test_a_plugin_records_nothing_of_an_agent_that_was_declined(repo, agent):
    def recorded():
        agent.event("BeforeAgent", "g", prompt="No, use pnpm, not npm.")
        return list(repo.path.glob(".git/prefpolicy/spool/*"))

    repo.git("config", "prefpolicy.declined", "gemini")
    assert not recorded()
    repo.run("init", "--no-hooks", "--from", "gemini")
    assert recorded()


def test_hook_and_plugin_give_one_notice(agent):
    agent.earns_a_rule()
    assert [bool(agent.event("SessionStart", "same")) for _ in range(2)] == [True, False]


def test_runs_take_turns_and_leave_room_for_a_person(repo, agent, model, tmp_path):
    model.behave(waiting_for(tmp_path / "go"))
    agent.says("the first test", "a")
    until(lambda: model.requests)
    for text in ASKS:
        agent.says(text, text)
    until(lambda: len(agent.runs()) == 2)
    assert repo.json("status")["last_run"]["result"] == "running"
    assert "Waiting" not in repo.run("add", "Reply in English.").output
    (tmp_path / "go").touch()
    agent.rests()
    assert [len(each.get("messages", ())) for each in model.requests] == [1, 3, 0]
    assert repo.git("rev-parse", f"prefpolicy/rule/{repo.proposals()[0]}^") == repo.git(
        "rev-parse", "main"
    )


def test_a_long_conversation_is_read_in_batches(repo, agent, model):
    for number in range(5):
        agent.says(f"look at ticket {number}", "long")
        agent.rests()
    agent.event("SessionEnd", "long")
    agent.rests()
    assert [len(each["messages"]) for each in model.requests] == [1, 1, 3]


@pytest.mark.parametrize("hours", [-8, 8])
def test_a_clock_that_has_jumped_ends_a_pause(repo, agent, model, hours):
    agent.converses(ASKS[0])
    edit_note(repo, "background.json", sessions={"long": [time.time() + hours * 3600] * 9})
    agent.says(ASKS[1], "long")
    agent.rests()
    assert model.sent == list(ASKS[:2])


def test_the_daily_limit_holds_until_the_next_day(repo, agent, model):
    agent.converses(ASKS[0])
    edit_note(repo, "background.json", runs=DAILY_RUNS)
    agent.says(ASKS[1], "b", "SessionEnd")
    assert agent.runs() == []
    edit_note(repo, "background.json", day="2020-01-01")
    agent.converses(ASKS[2])
    assert len(repo.proposals()) == 1


def test_a_killed_run_is_made_up_for(repo, agent, model, tmp_path):
    model.behave(waiting_for(tmp_path / "go"))
    agent.says(ASKS[0], "a")
    until(lambda: model.requests)
    os.kill(agent.runs()[0].pid, signal.SIGKILL)
    agent.rests()
    (tmp_path / "go").touch()
    status = repo.json("status")
    assert (status["last_run"]["result"], status["unread"]) == ("interrupted", 1)
    agent.event("Stop", "b")
    agent.rests()
    assert repo.json("status")["unread"] == 0


def test_a_failure_is_told_once_and_loses_nothing(repo, agent, model):
    model.behave("sys.exit('Please log in')")
    agent.converses(ASKS[0])
    assert "Please log in" in agent.notice(env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    assert "Please log in" in agent.notice()
    agent.converses(ASKS[1])
    assert agent.notice() == ""
    [problem] = repo.json("status")["problems"]
    assert "Please log in" in problem["message"]
    model.behave()
    agent.converses(ASKS[2])
    assert "1 rule to review" in agent.notice() and repo.json("status")["problems"] == []
    repo.git("config", "prefpolicy.llm", "cmd:no-such-program")
    agent.converses("one more test")
    assert "no-such-program" in agent.notice()


@pytest.mark.parametrize("name", ["last-run.json", "background.json", "open-proposals.json"])
def test_a_damaged_note_stops_nothing(repo, agent, name):
    repo.run("propose")
    repo.write(f".git/prefpolicy/{name}", '{"half": ')
    agent.earns_a_rule()
    assert "1 rule" in agent.notice()


def test_a_run_asks_for_no_signing_key_and_the_accepted_rule_is_signed(repo, agent, tmp_path):
    signer = (
        f"#!/bin/sh\ncat >> {tmp_path}/signed\necho '\n[GNUPG:] SIG_CREATED ' >&2\necho signature\n"
    )
    repo.git("config", "gpg.program", script(repo, ".git/signer", signer))
    repo.git("config", "commit.gpgsign", "true")
    agent.earns_a_rule()
    assert not (tmp_path / "signed").exists()
    repo.run("accept", *repo.proposals())
    assert "gpgsig signature" in repo.git("cat-file", "commit", "main")


@pytest.mark.parametrize(
    "command",
    [
        ("init", "--no-auto"),
        ("init", "--llm", "none"),
        ("uninstall",),
        ("erase", "--before", "2999-01-01"),
    ],
)
def test_taking_back_a_consent_ends_the_run_that_is_going(repo, agent, model, tmp_path, command):
    model.behave(waiting_for(tmp_path / "go"))
    for text in ASKS:
        agent.event("UserPromptSubmit", text, prompt=text)
    for session in "ab":
        agent.event("Stop", session)
        until(lambda: model.requests)
    repo.run(*command)
    sent = len(model.requests)
    (tmp_path / "go").touch()
    agent.rests()
    assert (len(model.requests), repo.proposals()) == (sent, [])


def test_a_hooks_environment_keeps_no_prompt_that_the_person_has_refused(repo, agent):
    repo.run("init", "--no-hooks", "--llm", "none")
    agent.event(
        "UserPromptSubmit", "a", {"PREFPOLICY_LLM": "claude"}, prompt="Who is zebra.py for?"
    )
    assert repo.json("status")["unread"] == 0


def test_no_proposal_gets_an_offline_wording_because_the_model_is_down(repo, agent, model):
    model.behave("sys.exit('Please log in')")
    for session in "abc":
        agent.event("UserPromptSubmit", session, prompt="Add a test.")
    agent.event("Stop", "c")
    agent.rests()
    assert repo.json("review")["proposals"] == []
    model.behave()
    agent.event("SessionEnd", "c")
    agent.rests()
    assert [each["text"] for each in repo.json("review")["proposals"]] == [TEST]


def test_the_notice_counts_what_waits_behind_max_open(repo, agent):
    for text in ASKS:
        agent.event("UserPromptSubmit", text, prompt=text)
    repo.run("propose", "--limit", "0")
    assert "1 rule to review" in agent.notice()
    assert "no hooks" in repo.run("status").stdout
