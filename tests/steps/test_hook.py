"""The hook before a tool call and at the end of a turn, on invented logs."""

import json
import subprocess
import sys
from dataclasses import replace
from itertools import count
from random import Random

import pytest

from prefpolicy.policy.checkable import check_of
from prefpolicy.policy.rulefile import parse_rule
from prefpolicy.readers.calls.logs import sessions_in
from prefpolicy.readers.options import ReadOptions
from prefpolicy.steps.evaluator import occasions
from prefpolicy.steps.step import steps_of
from tests.support.calls import AGENTS, Edit, Prompt, Reply, Run, SubAgent, hook_event, write_log

STEPS = '{after: {edit: "**/*.go"}, must: {run: "make test*"}, before: {run: "git commit*"}}'
RULE = "Run `make test` before committing."
COMMIT, REMINDED = Run("git commit -m x", "pending"), Run("git commit -m x", "refused")
PASSES = (None, "")
sessions = map("s{}".format, count(10))


def enforce(repo, name="tests", text=RULE, **fields):
    repo.commit_rule(name, text, **(fields or {"steps": STEPS, "enforced": "remind"}))
    repo.run("sync")


def ban(repo, how, match='{tool: Bash, subject: "npm *"}'):
    enforce(repo, "ban", "Use pnpm.", action="reject", match=match, enforced=how)


@pytest.mark.parametrize("agent", AGENTS)
def test_it_reminds_once_for_each_occasion(repo, hook, agent):
    enforce(repo)
    so_far = [Edit("a.go")]
    decision, reason = hook(*so_far, COMMIT, agent=agent)
    assert decision == "deny" and RULE in reason and "`make test*`" in reason
    so_far += [REMINDED, Run("ls")]
    assert hook(*so_far, COMMIT, agent=agent) == PASSES
    so_far += [Run("make test"), Edit("c.go")]
    assert [hook(*so_far, COMMIT, agent=agent)[0] for _ in range(2)] == ["deny", None]
    so_far += [Run("git commit"), Edit("b.go")]
    assert hook(*so_far, COMMIT, agent=agent)[0] == "deny"
    assert hook(Edit("a.go"), COMMIT, agent=agent, session="s2")[0] == "deny"


def test_a_second_hook_for_the_same_call_does_not_bring_the_reminder_back(repo, hook):
    enforce(repo)
    assert [hook(Edit("a.go"), COMMIT)[0] for _ in range(2)] == ["deny", None]
    assert hook(Edit("a.go"), REMINDED, COMMIT) == PASSES


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("how", ["true", "ask", "remind"])
def test_a_ban(repo, hook, agent, how):
    ban(repo, how)
    expected = {"true": ["deny"] * 2, "remind": ["deny", None]}.get(how)
    expected = expected or ["ask" if agent == "claude" else "deny"] * 2
    assert [hook(Run("ls && npm i", "pending"), agent=agent)[0] for _ in range(2)] == expected
    assert hook(Run("pnpm i", "pending"), agent=agent) == PASSES


def test_a_ban_on_a_branch_goes_by_the_worktree_of_the_call(repo, hook, tmp_path):
    ban(repo, "true", '{tool: Bash, subject: "git commit*", branch: main}')
    repo.git("worktree", "add", "-q", side := tmp_path / "side")
    assert hook(COMMIT)[0] == "deny"
    assert hook(COMMIT, folder=side) == PASSES
    assert hook(Run(f"git -C {repo.path} commit", "pending"), folder=side)[0] == "deny"
    assert hook(Run("git switch -c x && git commit", "pending")) == PASSES
    for name in ("fix/node.js", "policy"):
        assert hook(Run(f"git checkout {name} && git commit", "pending"))[0] == "deny"
        repo.git("branch", name)
        assert hook(Run(f"git checkout {name} && git commit", "pending")) == PASSES
        repo.git("pack-refs", "--all")


@pytest.mark.parametrize("agent", AGENTS)
def test_what_was_done_for_a_failed_call_holds_for_its_retry(repo, hook, agent):
    enforce(repo, steps='{must: {run: make}, before: {run: "git commit*"}}', enforced="remind")
    assert hook(Run("make"), Run("git commit", "failed"), COMMIT, agent=agent) == PASSES
    assert hook(Run("make"), Run("git commit"), COMMIT, agent=agent)[0] == "deny"


def test_a_failed_commit_does_not_excuse_a_later_one(repo, hook):
    enforce(repo, steps=STEPS.replace('{run: "make test*"}', "{edit: NEWS}"), enforced="remind")
    kept = Edit("a.go"), Edit("NEWS"), Run("git commit", "failed"), Run("git commit")
    assert hook(*kept, Edit("b.go"), COMMIT)[0] == "deny"


def test_an_enforced_rule_that_cannot_work_is_reported(repo):
    enforce(repo, steps=STEPS.replace("make test*", "make a && make b"), enforced="remind")
    assert "No step can fit `make a && make b`" in repo.run("check").output
    ban(repo, "deny")
    assert "ban is not enforced" in repo.json("status")["problems"][0]["message"]


@pytest.mark.parametrize("agent", AGENTS)
def test_the_end_of_a_turn(repo, hook, agent):
    enforce(repo, steps=STEPS.replace('{run: "git commit*"}', "stop"), enforced="remind")
    assert hook(Edit("a.go"), Reply("Shall I go on?"), agent=agent) == PASSES
    decision, reason = hook(Edit("a.go"), Reply(), agent=agent)
    assert decision == "block" and hook(Edit("a.go"), Reply(), agent=agent) == PASSES
    prompt = {"hook_event_name": "BeforeAgent", "session_id": "s", "prompt": reason}
    repo.run("init", "--llm", "cmd:true")
    repo.run("capture", "--hook", stdin=json.dumps(prompt))
    assert repo.json("status")["unread"] == 0


def test_only_the_merged_policy_counts(repo, hook):
    repo.git("switch", "-qc", "work")
    ban(repo, "true")
    npm = Run("npm i", "pending")
    assert hook(npm) == PASSES
    repo.git("branch", "-f", "main", "work")  # No git hook sees this, nor the next.
    repo.run("capture", "--hook", stdin='{"hook_event_name": "SessionStart"}')
    assert hook(npm)[0] == "deny"
    repo.git("branch", "-f", "main", "work^")
    assert hook(npm) == PASSES


def test_nothing_is_enforced_unless_marked_or_in_another_project_or_after_uninstall(repo, hook):
    enforce(repo, steps=STEPS)
    enforce(repo, "other", "Test first.", steps=STEPS, enforced="remind", scope="other")
    assert hook(Edit("a.go"), COMMIT) == PASSES
    ban(repo, "true")
    repo.run("uninstall")
    repo.run("sync")
    assert hook(Run("npm i", "pending")) == PASSES


def test_a_fault_lets_the_call_through_and_shows_in_status(repo, hook):
    enforce(repo)
    (private := repo.path / ".git/prefpolicy").joinpath("reminded").write_text("In the way.")
    assert hook(Edit("a.go"), COMMIT) == PASSES
    [problem] = repo.json("status")["problems"]
    assert "the hook failed" in problem["message"] and "FileExistsError" in problem["message"]
    (private / "reminded").unlink()
    repo.run("sync")
    assert repo.json("status")["problems"] == []
    (private / "enforced.json").write_text("{")
    assert hook(Edit("a.go"), COMMIT)[0] == "deny"


def test_without_a_log_it_does_not_guess(repo, tmp_path):
    enforce(repo, steps='{must: {run: make}, before: {run: "git commit*"}}', enforced="remind")
    event = hook_event("gemini", tmp_path / "absent.jsonl", repo.path, COMMIT)
    assert repo.run("capture", "--hook", stdin=json.dumps(event)).output == ""


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
def test_the_installed_hook_starts_python_only_for_an_enforced_rule(repo, tmp_path, own_home):
    repo.run("init", "--agent", "claude")
    hooks = json.loads((repo.path / ".claude/settings.local.json").read_text())["hooks"]
    [command] = [each["command"] for each in hooks["PreToolUse"][0]["hooks"]]
    event = hook_event("claude", tmp_path / "log", repo.path, Run("npm i", "pending"))

    def call():
        traced = f"export PYTHONPROFILEIMPORTTIME=1; {command.replace('2>/dev/null ||', '||')}"
        options = {"input": json.dumps(event), "capture_output": True, "text": True, "check": True}
        return subprocess.run(traced, shell=True, cwd=tmp_path, **options)

    assert (call().stdout, call().stderr) == ("", "")
    # `init` has installed the git hooks, so nothing more is run after a commit or a revert.
    repo.commit_rule(
        "b", "No npm.", action="reject", match='{tool: Bash, subject: "npm *"}', enforced="true"
    )
    done = call()
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "No npm." in done.stdout and "tree_sitter" in imported
    assert not imported & {"click", "dataclasses", "msgspec", "ruamel.yaml"}
    repo.git("revert", "--no-edit", "HEAD")
    assert (call().stdout, call().stderr) == ("", "")


RULES = {
    "Test first.": f"steps: {STEPS}",
    "Note each change.": 'steps: {must: {edit: NEWS}, before: {run: "git push*"}}',
    "Lint at the end.": 'steps: {after: {edit: "*.go"}, must: {run: make lint}, before: stop}',
    "Leave b alone.": "action: reject\nmatch: {tool: Edit, subject: b.md}",
    "No npm.": 'action: reject\nmatch: {tool: Bash, subject: "npm *"}',
}
COMMANDS = ("make test", "make lint", "git commit", "git push", "echo >> a.go", "git add NEWS")


def some_line(random):
    return " && ".join(random.choices([*COMMANDS, "cd /"], k=random.choice([1, 1, 2, 3])))


def some_call(random):
    outcome = random.choice(["done", "done", "done", "failed", "refused"])
    path = random.choice(["a.go", "a.go", "NEWS", "b.md"])
    return random.choice([Run(some_line(random), outcome), Edit(path, outcome)])


def some_actions(random):
    for kind in random.choices(["call", "turn", "agent"], [6, 1, 1], k=random.randrange(10)):
        if kind == "turn":
            yield from (Reply(random.choice(["Done.", "Which?"])), Prompt())
        else:
            call = some_call(random)
            yield call if kind == "call" else SubAgent((call,), has_log=random.random() < 0.6)


@pytest.mark.parametrize("agent", AGENTS)
def test_the_hook_speaks_exactly_where_a_replay_finds_a_breach(repo, hook, tmp_path, agent):
    checks = {}
    for number, (text, fields) in enumerate(RULES.items()):
        source = f"date: 2026-01-05\ntext: {text}\n{fields}\nenforced: remind\n"
        repo.write(f"policy/rules/r{number}.yaml", source)
        checks[text] = check_of(parse_rule("r", source, "")[0])
    repo.git("add", "policy")
    repo.git("commit", "-qm", "Add rules")
    repo.run("sync")
    spoken = set()

    def breaches(actions):
        log = write_log(agent, tmp_path / "replay", repo.path, actions, next(sessions))
        [(folder, calls)] = sessions_in(str(log), ReadOptions())
        steps = list(steps_of(calls, folder))
        verdicts = {t: [e.verdict for e in occasions(c, steps)] for t, c in checks.items()}
        return {text: each.count("broken") for text, each in verdicts.items()}

    for random in map(Random, range(100)):
        earlier = list(some_actions(random))
        last = random.choice(
            [*map(Run, (some_line(random), "git commit", "npm i", "ls > b.md")), Reply()]
        )
        before, after = breaches(earlier), breaches([*earlier, last])
        asked = replace(last, outcome="pending") if isinstance(last, Run) else last
        _, reason = hook(*earlier, asked, agent=agent, session=next(sessions))
        reminded = {text for text in RULES if text in reason}
        assert reminded == {text for text in RULES if after[text] > before[text]}, (earlier, last)
        spoken |= reminded
    assert spoken == set(RULES)
