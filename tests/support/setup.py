"""Other people's scripts, and what a folder holds."""

RECORDER = '#!/bin/sh\necho "$(basename "$0") $* $(cat)" >> "$(git rev-parse --git-dir)/calls"\n'


def script(repo, name, text=RECORDER):
    path = repo.write(name, text)
    path.chmod(0o755)
    return path


def calls(repo):
    return (repo.path / ".git/calls").read_text()


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
