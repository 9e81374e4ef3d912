"""The keys that each command prints with `--json`, found by running it on an invented repository.

A list shows its entries' keys only if it has one, so the repository has a little of everything.
"""

import os
import shlex
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from tests.support import calls, llm
from tests.support.exports import corrections
from tests.support.repo import Repo, write_csv

#: The keys under these are a user's data, or have a table or a page of their own.
_NOT_OPENED = {"match", "steps", "evidence", "arguments", "input", "expect", "reply"}
_AGENT = shlex.join([sys.executable, "-S", "-c", """print('{"action": "ignore"}')"""])


def json_keys():
    """By command, and then by the place of an object in the output, the object's keys."""
    found = {}
    with TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        with patch.dict(os.environ, _environment(home), clear=True):
            for command, document in _outputs(home):
                _collect(document, "", found.setdefault(command, {}))
    return dict(sorted(found.items()))


def _collect(value, place, found):
    if isinstance(value, list):
        for each in value:
            _collect(each, f"{place}[]", found)
    elif isinstance(value, dict):
        found.setdefault(place, {}).update(dict.fromkeys(value))
        for key in (key for key in value if key not in _NOT_OPENED):
            _collect(value[key], f"{place}.{key}".lstrip("."), found)


def _environment(home):
    """None of the developer's settings, logs or agents. The only program is git."""
    (home / "bin").mkdir()
    (home / "bin" / "git").symlink_to(shutil.which("git"))
    (home / ".gitconfig").write_text("[user]\nname = Ann\nemail = ann@example.com\n")
    return {
        "HOME": str(home),
        "PATH": str(home / "bin"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_DATE": "2026-02-01T00:00:00Z",
        "GIT_COMMITTER_DATE": "2026-02-01T00:00:00Z",
        "PREFPOLICY_MODEL": "none",
    }


def _said(text, event_type="correction", count=3, **columns):
    rows = corrections(text, count, event_type=event_type, text=text, **columns)
    return [row | {"sender": "", "subject": ""} for row in rows]


def _rows():
    draft, rewrite = "Two ships met at sea one night. " * 4, "Her garden had grown wild. " * 4
    return [
        *corrections("ci@example.com", text="Too noisy."),
        *corrections("ci@example.com", 1, start=4, event_type="completed"),
        *corrections("news@example.org"),
        *_said("Use pnpm, not npm."),
        *_said("Sign your commits."),
        *_said("Write short commit messages in English."),
        *_said("Great work, thanks!", "feedback", 1),
        *_said("", "revision", kind="blurb", before_json=draft, after_json=rewrite),
    ]


def _repository(home):
    repo = Repo(home / "shop")
    repo.write("AGENTS.md", "- Sign your commits.\n")
    repo.run("init", "--no-hooks", "--no-workflows")
    repo.git("add", "AGENTS.md")
    repo.commit_rule("npm", "Use npm, not pnpm.", basis="observed")
    repo.commit_rule("short", "Keep commit messages short.")
    repo.commit_rule("short-too", "Keep all commit messages short.")
    repo.commit_rule("tests", "Test first.", steps="{must: {run: make}, before: {run: git push}}")
    repo.run("set", "writing.tense", "past")
    repo.run("set", "writing.tense", "present", "--project", "novel")
    calls.write_log("claude", home, repo.path, [calls.Prompt(), calls.Run("git push")])
    return repo


def _outputs(home):
    repo, export = _repository(home), write_csv(home / "export.csv", _rows())
    missing_model = {"PREFPOLICY_LLM": "cmd:no-such-program"}

    yield "scan", repo.json("scan", export, *llm.Program(home).flags)
    yield "propose", repo.json("propose", export, "--from", "claude")
    yield "propose", repo.json("propose", "--dry-run", "--pr")
    yield "review", repo.json("review")
    yield "status", repo.json("status", env=missing_model)
    yield "report", repo.json("report", "--from", "claude")
    ci, news = (next(x for x in repo.proposals() if word in x) for word in ("-ci-", "-news-"))
    yield "eval", repo.json("eval", ci, "--agent", _AGENT)
    yield "eval --print-cases", repo.json("eval", ci, "--print-cases")
    yield "show ID", repo.json("show", ci)
    yield "show", repo.json("show", "--project", "novel")
    yield "match", repo.json("match", export)
    yield "history", repo.json("history")
    yield "history --runs", repo.json("history", "--runs")
    yield "sync", repo.json("sync", "--to", home / "rules.md")
    yield "doctor", repo.json("doctor", env=missing_model, code=1)
    yield "capture", repo.json("capture", "Keep replies short.")
    repo.run("study")
    yield "study --answer", repo.json("study", "--answer", "-", stdin='{"lessons": []}')
    listed = repo.write("preferences.md", "- Test first.\n- Be brief.\n")
    yield "check", repo.json("check", listed, code=1)
    yield "import", repo.json("import", listed, "--dry-run")
    yield "erase", repo.json("erase", "--lessons", "--dry-run")
    repo.run("dismiss", news)
    yield "purge", repo.json("purge", news)
