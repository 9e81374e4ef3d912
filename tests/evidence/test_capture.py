import json
import subprocess
import sys

import pytest

from tests.support.agents import prompt, session, write_lines

WORDS = "No, always use pnpm here, not npm."
pytestmark = pytest.mark.usefixtures("no_models")


def candidates(repo, *files):
    return [
        (each["status"], each["count"], each["scope"])
        for each in repo.json("scan", *files)["candidates"]
    ]


def payload(text=WORDS, **fields):
    return json.dumps({"session_id": "s1", "cwd": "/srv/shop", "prompt": text, **fields})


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
    assert b"zebra" not in (repo.path / ".git/prefpolicy/evidence.sqlite3").read_bytes()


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
    repo.write(".git/prefpolicy/evidence.sqlite3", "not a database " * 99)
    done = repo.run("capture", "--hook", stdin=payload())
    assert (done.stdout, "damaged" in done.stderr) == ("", True)
    for words in (("capture", "--hok"), ("captur", "--hook"), ("capture", "--hook", "--project")):
        assert repo.run(*words, stdin=payload(), code=1).stdout == ""


def test_the_hook_imports_nothing_heavy(repo):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    script += "from prefpolicy.cli.main import main; main()"
    command = [sys.executable, "-c", script, "-C", repo.path, "capture", "--hook"]
    done = subprocess.run(command, input=payload(), capture_output=True, text=True, check=True)
    assert not {"numpy", "rich", "onnxruntime", "openpyxl", "httpx"} & set(done.stdout.split())
    assert candidates(repo) == [("watching", 1, "shop")]
