import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from prefpolicy.measure.eval.case import Case, Expectation
from prefpolicy.measure.eval.protocol import NoAnswer, read_reply
from prefpolicy.policy.rule import TRIAGE

CASE = Case(name="a", input={"sender": "a"}, actions=TRIAGE, expect=Expectation())
#: Starts a child and one that leaves its group, records all three, and never answers.
STUCK = """
    import os, subprocess, time
    sleep = [sys.executable, "-IS", "-c", "import time; time.sleep(60)"]
    pids = [subprocess.Popen(sleep, start_new_session=own).pid for own in (False, True)]
    open(sys.argv[0] + ".pids", "a").write(" ".join(map(str, [*pids, os.getpid(), ""])))
    time.sleep(60)
"""


@pytest.fixture
def arguments(repo, scripts):
    """The command line that asks an agent about `count` cases."""
    repo.commit_rule("ci", "Ignore ci@example.com.")

    def build(agent, count=1, subject="Build"):
        inputs = ({"sender": "ci@example.com", "subject": f"{subject} {n}"} for n in range(count))
        cases = scripts.cases(*({"input": x, "expect": {"action": "ignore"}} for x in inputs))
        return "eval", "ci", "--cases", str(cases), "--agent", agent

    return build


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def recorded(scripts):
    path = scripts.folder / "agent.pids"
    return list(map(int, path.read_text().split())) if path.exists() else []


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    "output",
    [
        '{"action": "Priority: HIGH", "why": "unknown keys are fine"}',
        'loading {\n{"action": "ignore"}\n{"action": "high"}\n{"level": "info", "error": "late"}',
        '```json\r\n{\r\n  "action": "priority:high", "error": null\r\n}\r\n```',
    ],
)
def test_an_answer_is_read_tolerantly(output):
    assert read_reply(output, CASE).action == "priority:high"


def test_to_keep_a_message_is_to_give_it_no_special_priority():
    assert read_reply('{"action": "Keep"}', CASE).action == "priority:medium"


@pytest.mark.parametrize(
    "output",
    [
        "",
        "ignore",
        '["ignore"]',
        '{"action": "ignore"',
        '{"action": "archive"}',
        '{"action": ["ignore"]}',
        '{"action": "ignore", "error": "quota"}',
        pytest.param('{"a":' * 100_000, id="deep"),
    ],
)
def test_junk_is_no_answer(output):
    with pytest.raises(NoAnswer):
        read_reply(output, CASE)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('reply(action="ignore"); 1 / 0', "status 1: ZeroDivisionError"),
        ('sys.stdout.buffer.write(b"\\xff\\x1b[2J")', "printed no JSON object"),
        ('while True: print("y" * 100_000); sys.stdout.flush()', "printed more than 10 MB"),
        ('sys.exit("bad key ghp_" + "aB3dE5gH7jK9" * 3)', "bad key"),
    ],
)
def test_a_failing_agent_is_an_error_and_no_verdict(repo, scripts, arguments, body, message):
    shown = repo.run(*arguments(scripts.command(body)), code=1).output
    assert message in shown
    assert "0 fixed, 0 broken, 0 unchanged, 1 error." in shown
    assert 'It reads {"policy"' in shown
    assert not any(each in shown for each in ("inconclusive", "\x1b", "aB3dE5gH7jK9"))


def test_a_crash_on_one_side_is_not_a_fix(repo, scripts, arguments):
    body = """
        assert "Ignore" in policy or case["subject"] != "Build 0"
        reply(action="ignore" if "Ignore" in policy else "low")
    """
    found = repo.json(*arguments(scripts.command(body), 2), code=1)
    assert (found["fixed"], found["errors"], found["verdict"]) == (1, 1, "incomplete")


def test_an_agent_that_never_answers_is_not_asked_for_ever(repo, scripts, arguments):
    found = repo.json(*arguments(scripts.command("sys.exit(3)"), 20), code=1)
    assert (found["errors"], len(scripts.requests())) == (20, 6)


def test_a_timeout_ends_the_whole_tree(repo, scripts, arguments):
    done = repo.run(*arguments(scripts.command(STUCK)), "--timeout", 2, "--jobs", 2, code=1)
    assert "gave no answer in 2 s" in done.stdout
    assert recorded(scripts)
    assert eventually(lambda: all(map(is_gone, recorded(scripts))))


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_cancelled_run_leaves_no_agent_behind(repo, scripts, arguments):
    words = [sys.executable, "-m", "prefpolicy", *arguments(scripts.command(STUCK))]
    with subprocess.Popen(words, cwd=repo.path) as process:
        assert eventually(lambda: recorded(scripts))
        process.send_signal(signal.SIGTERM)
    assert len(recorded(scripts)) == 3
    assert eventually(lambda: all(map(is_gone, recorded(scripts))))


def test_jobs_run_at_the_same_time(repo, scripts, arguments):
    body = """
        import time
        while len(open(sys.argv[0] + ".log").readlines()) < 4:
            time.sleep(0.01)
        reply(action="ignore")
    """
    found = repo.json(*arguments(scripts.command(body), 2), "--jobs", 4, "--timeout", 30)
    assert found["unchanged"] == 2


def test_no_shell_reads_the_command_or_the_case(repo, scripts, arguments):
    agent = scripts.command('reply(action="ignore", text=json.dumps(sys.argv[1:]))')
    subject = "$(touch a) `touch b` \u00e9"
    found = repo.json(*arguments(f"{agent} $HOME '* x' > c #d", subject=subject))
    words = json.loads(found["cases"][0]["with"][0]["reply"]["text"])
    assert words == ["$HOME", "* x", ">", "c", "#d"]
    assert scripts.requests()[0]["case"]["subject"] == f"{subject} 0"
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("agent", ["", "KEY=1 python agent.py", "./missing", "python 'open"])
def test_a_command_that_cannot_run_is_bad_usage(repo, arguments, agent):
    assert "--agent" in repo.run(*arguments(agent), code=2).stderr
