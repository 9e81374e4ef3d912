"""Other people's scripts, what a folder holds, and a person at a terminal."""

import os
import select
import subprocess
import sys

from tests.support.checks import commit_all

RECORDER = '#!/bin/sh\necho "$(basename "$0") $* $(cat)" >> "$(git rev-parse --git-dir)/calls"\n'


def script(repo, name, text=RECORDER):
    path = repo.write(name, text)
    path.chmod(0o755)
    return path


def refusal_by_our_hook(repo):
    """Commit a bad rule, with a script in Python's place, and return the refusal."""
    failing = '#!/bin/sh\ncase $* in *check*) echo "started $*"; exit 1 ;; esac\n'
    repo.git("config", "prefpolicy.python", script(repo, ".git/python", failing))
    repo.write("policy/rules/bad.yaml", "text: Be brief.\n")
    return commit_all(repo, ok=False)


def calls(repo):
    return (repo.path / ".git/calls").read_text()


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def at_terminal(repo, args, *exchanges):
    """Run the command on a terminal, and type each exchange's keys once its prompt is shown."""
    ours, theirs = os.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "prefpolicy", *args],
        cwd=repo.path,
        env=os.environ | {"TERM": "xterm", "INPUTRC": os.devnull},
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    )
    os.close(theirs)
    shown, waiting = b"", list(exchanges)
    with os.fdopen(ours, "r+b", buffering=0) as terminal:
        while chunk := _next_output(terminal):
            shown += chunk
            if waiting and waiting[0][0].encode() in shown:
                terminal.write(waiting.pop(0)[1].encode())
                shown = b""
    assert (process.wait(), waiting) == (0, []), shown
    return shown.decode()


def _next_output(terminal):
    """Empty once the program has ended, or if it waits for keys that nobody will type."""
    try:
        return terminal.read(4096) if select.select([terminal], [], [], 60)[0] else b""
    except OSError:
        return b""
