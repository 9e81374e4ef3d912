"""Run the real command in a process whose writes fail, or that shows what a kill would leave."""

import io
import multiprocessing
import os
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from itertools import count

_WRITING_GIT = {"hash-object", "commit-tree", "update-ref", "merge", "add", "--remove-section"}


def start(repo, *args, snapshots=None, file_limit=None, stdin=""):
    """A started process, forked from one that has done the imports. See `finish`.

    `snapshots` is a folder. It gets a numbered copy of the repository for each point at which a
    kill could leave other files.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.support.preload"])
    ours, theirs = context.Pipe(duplex=False)
    words = ["-C", str(repo.path), *map(str, args)]
    process = context.Process(
        target=_run, args=(words, dict(os.environ), snapshots, file_limit, stdin, theirs)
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


def _run(words, environment, snapshots, file_limit, stdin, pipe):
    import resource

    from prefpolicy.cli.group import cli

    os.environ.clear()
    os.environ.update(environment)
    sys.stdin = io.TextIOWrapper(io.BytesIO(stdin.encode()))
    if file_limit is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    if snapshots:
        sys.addaudithook(_copier(words[1], snapshots))
    printed = io.StringIO()
    with redirect_stdout(printed), redirect_stderr(printed):
        try:
            cli.main(words)
        except SystemExit:
            pipe.send(printed.getvalue())
            raise


def _copier(repository, folder):
    """Copies the repository just before and just after something is written."""
    after_write, numbers = False, count()

    def hook(event, args):
        nonlocal after_write
        is_git = event == "subprocess.Popen"
        writes = event in ("os.rename", "sqlite3.connect") or (is_git and _WRITING_GIT & {*args[1]})
        # Given a folder's descriptor, it is only a temporary folder that is being cleared.
        writes = writes or (event == "os.remove" and args[1] == -1)
        if writes or (after_write and is_git):
            # In another process, since closing a file would free this one's locks on it.
            command = ["cp", "-a", repository, f"{folder}/{next(numbers):03}"]
            os.waitpid(os.posix_spawnp("cp", command, os.environ), 0)
            after_write = bool(writes)

    return hook
