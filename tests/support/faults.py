"""Run the real command in a process that is killed, or whose writes fail."""

import io
import multiprocessing
import os
import shutil
import signal
import sys
from contextlib import redirect_stderr, redirect_stdout

_WRITING_GIT = {"hash-object", "commit-tree", "update-ref", "merge", "add", "--remove-section"}


def start(repo, *args, kill_at=None, file_limit=None, stdin=""):
    """A started process, forked from one that has done the imports. See `finish`."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.support.preload"])
    ours, theirs = context.Pipe(duplex=False)
    words = ["-C", str(repo.path), *map(str, args)]
    process = context.Process(
        target=_run, args=(words, dict(os.environ), kill_at, file_limit, stdin, theirs)
    )
    process.start()
    theirs.close()
    return process, ours


def finish(started):
    """The exit status, negative for a signal, and all that was printed."""
    process, pipe = started
    try:
        printed = pipe.recv()
    except EOFError:
        printed = ""
    process.join()
    return process.exitcode, printed


def git_that_survives_a_full_disk(folder):
    """A `git` for PATH that gets an error past the file size limit, as on a full disk."""
    folder.mkdir()
    (folder / "git").write_text(f"#!/bin/sh\ntrap '' XFSZ\nexec '{shutil.which('git')}' \"$@\"\n")
    (folder / "git").chmod(0o755)
    return folder


def _run(words, environment, kill_at, file_limit, stdin, pipe):
    import resource

    from prefpolicy.cli.main import cli

    os.environ.clear()
    os.environ.update(environment)
    sys.stdin = io.TextIOWrapper(io.BytesIO(stdin.encode()))
    if file_limit is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    if kill_at is not None:
        sys.addaudithook(_killer(kill_at))
    printed = io.StringIO()
    with redirect_stdout(printed), redirect_stderr(printed):
        try:
            cli.main(words)
        except SystemExit:
            pipe.send(printed.getvalue())
            raise


def _killer(points):
    """Dies at the given one of the moments just before and just after something is written."""
    after_write = False

    def hook(event, args):
        nonlocal points, after_write
        is_git = event == "subprocess.Popen"
        writes = event in ("os.rename", "sqlite3.connect") or (is_git and _WRITING_GIT & {*args[1]})
        # Given a folder's descriptor, it is only a temporary folder that is being cleared.
        writes = writes or (event == "os.remove" and args[1] == -1)
        if writes or (after_write and is_git):
            points -= 1
            if points < 0:
                os.kill(os.getpid(), signal.SIGKILL)
            after_write = bool(writes)

    return hook
