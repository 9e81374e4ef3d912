import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support import faults
from tests.support.agents import prompt, rollout, session, write_lines
from tests.support.setup import files_in

WORDS = "No, always use pnpm here, not npm."
pytestmark = pytest.mark.usefixtures("no_models")


def candidates(repo, *files):
    return [
        (each["status"], each["count"], each["scope"])
        for each in repo.json("scan", *files)["candidates"]
    ]


def payload(text=WORDS, **fields):
    return json.dumps({"session_id": "s1", "cwd": "/srv/shop", "prompt": text, **fields})


def stored(repo):
    return b"".join(files_in(repo.path / ".git/prefpolicy").values())


def test_three_captures_make_a_proposal(repo):
    repo.run("capture", WORDS, "--project", "shop")
    repo.run("capture", WORDS, "--project", "shop")
    assert candidates(repo) == [("watching", 2, "shop")]
    repo.run("capture", "--project", "shop", "--agent", "helpdesk", stdin=WORDS.encode("utf-16"))
    assert repo.json("propose")["candidates"][0]["status"] == "proposed"


def test_one_run_counts_once(repo):
    recorded = [
        repo.json("capture", text, "--run", "7")["recorded"]
        for text in (WORDS, WORDS, WORDS.lower())
    ]
    assert recorded == [True, False, True]
    assert candidates(repo) == [("watching", 1, "global")]


@pytest.mark.parametrize("text", [" ", "- [2026-08-18] Use pnpm.", "word " * 3000])
def test_what_is_no_correction_is_refused(repo, text):
    assert "correction" in repo.run("capture", stdin=text, code=2).stderr


def test_the_hook_keeps_corrections_and_nothing_else(repo):
    for number, text in enumerate([WORDS, "What does zebra.py do?", WORDS, WORDS]):
        assert (
            repo.run("capture", "--hook", stdin=payload(text, session_id=f"s{number}")).output == ""
        )
    assert candidates(repo) == [("ready", 3, "shop")]
    assert b"zebra" not in stored(repo)


def test_the_hook_and_the_transcript_count_once_between_them(repo, tmp_path):
    transcript = tmp_path / "s1.jsonl"
    repo.run("capture", "--hook", stdin=payload(transcript_path=str(transcript)))
    write_lines(transcript, session(1, prompt(WORDS), prompt(WORDS.lower())))
    repo.run("capture", "--hook", stdin=payload(WORDS.lower(), transcript_path=str(transcript)))
    assert candidates(repo) == candidates(repo, transcript) == [("watching", 1, "shop")]


@pytest.mark.parametrize(
    "stdin", ["", "{", "[]", b"\xff\xfe", payload(7), payload(WORDS + "\ud83d")]
)
def test_the_hook_takes_any_input_in_silence(repo, stdin):
    assert repo.run("capture", "--hook", stdin=stdin).output == ""


def test_a_broken_or_mistyped_hook_never_blocks_the_prompt(repo, cli):
    assert cli("capture", "--hook", stdin=payload()).stdout == ""
    repo.write(".git/prefpolicy/spool", "not a folder")
    done = repo.run("capture", "--hook", stdin=payload())
    assert (done.stdout, "recorded nothing" in done.stderr) == ("", True)
    for line in ("capture --hok", "capture -Hook", "captur --hooks", "capture --hook --project"):
        assert repo.run(*line.split(), stdin=payload(), code=1).stdout == ""


def test_a_mistake_beside_the_hooks_flag_of_init_is_a_usage_error(repo):
    assert "nope" in repo.run("init", "--hooks", "--agent", "nope", code=2).stderr


def test_the_hook_records_from_a_folder_that_is_gone(repo, tmp_path, monkeypatch):
    (gone := tmp_path / "gone").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir(gone)
        gone.rmdir()
        command = [sys.executable, "-m", "prefpolicy", "-C", repo.path, "capture", "--hook"]
        subprocess.run(command, input=payload(cwd=str(repo.path)), text=True, check=True)
    assert candidates(repo) == [("watching", 1, "repo")]


def test_the_hook_imports_nothing_heavy(repo):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    script += "from prefpolicy.cli.main import main; main()"
    command = [sys.executable, "-c", script, "-C", repo.path, "capture", "--hook"]
    stdin = payload(cwd=str(repo.path))
    repo.run("capture", "--hook", stdin=stdin)  # A repository's first prompt reads the policy.
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
    heavy = {"ruamel.yaml", "msgspec", "chardet", "filelock", "numpy", "wcwidth"}
    heavy |= {"prefpolicy.git.commands", "prefpolicy.store.store"}
    assert (done.stderr, heavy & set(done.stdout.split())) == ("", set())
    assert candidates(repo) == [("watching", 1, "repo")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_eight_hooks_at_once_get_past_a_locked_store(repo):
    repo.run("propose")
    with closing(sqlite3.connect(repo.path / ".git/prefpolicy/evidence.sqlite3")) as db:
        db.execute("BEGIN EXCLUSIVE")
        started = [
            faults.start(repo, "capture", "--hook", stdin=payload(session_id=n, cwd=str(repo.path)))
            for n in range(8)
        ]
        assert [faults.finish(each) for each in started] == [(0, "")] * 8
    assert candidates(repo) == [("ready", 8, "repo")]


def test_the_spool_is_private_and_is_emptied_only_by_a_command_that_writes(repo):
    spool = repo.path / ".git/prefpolicy/spool"
    repo.run("capture", "--hook", stdin=payload(f"{WORDS} The password: FAKEhunter2FAKE"))
    [file] = spool.iterdir()
    assert (file.stat().st_mode & 0o077, b"hunter2" in stored(repo)) == (0, False)
    unfinished = repo.write(".git/prefpolicy/spool/1.json", file.read_text()[:50])
    assert candidates(repo) and file.exists()
    repo.run("propose")
    assert list(spool.iterdir()) == [unfinished]
    assert candidates(repo) == [("watching", 1, "shop")]


@pytest.mark.parametrize("args", [("erase", "--before", "2999-01-01"), ("init", "--llm", "none")])
def test_a_prompt_that_waits_for_a_model_can_be_erased(repo, args):
    repo.git("config", "prefpolicy.llm", "cmd:true")
    repo.run("capture", "--hook", stdin=payload("What does the file zebra.py do?"))
    assert b"zebra" in stored(repo)
    repo.run(*args)
    assert b"zebra" not in stored(repo)


def test_cursors_hook_and_transcript_count_once(repo, tmp_path):
    fields = {"conversation_id": "c1", "workspace_roots": ["/srv/shop"], "prompt": WORDS}
    stdin = json.dumps({"hook_event_name": "beforeSubmitPrompt", **fields})
    assert repo.run("capture", "--hook", stdin=stdin).output == ""
    said = {"role": "user", "message": {"content": f"<user_query>\n{WORDS}\n</user_query>"}}
    transcript = write_lines(tmp_path / "agent-transcripts/c1.jsonl", [said])
    assert candidates(repo) == candidates(repo, transcript) == [("watching", 1, "shop")]


@pytest.mark.parametrize(
    ("meta", "count"), [({}, 1), ({"forked_from_id": "s0"}, 1), ({"source": "exec"}, 0)]
)
def test_codexs_hook_and_rollout_count_once(repo, tmp_path, meta, count):
    typed = f"# Context from my IDE setup:\n\n## My request for Codex:\n{WORDS}"
    path = write_lines(tmp_path / "rollout-s1.jsonl", rollout("s1", typed, **meta))
    repo.run("capture", "--hook", stdin=payload(typed, turn_id="t", transcript_path=str(path)))
    assert candidates(repo) == candidates(repo, path) == [("watching", 1, "shop")] * count


def test_the_hook_follows_a_renamed_project_from_the_next_run_on(repo):
    repo.run("capture", "--hook", stdin=payload("Hello.", cwd=str(repo.path)))
    repo.write("policy/config.yaml", "format: 1\nproject: store\n")
    repo.git("commit", "-am", "Name the project")
    repo.run("propose")
    repo.run("capture", "--hook", stdin=payload(cwd=str(repo.path)))
    assert candidates(repo) == [("watching", 1, "store")]
