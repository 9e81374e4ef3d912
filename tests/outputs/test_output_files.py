"""What happens to a file on disk, whatever command asks for it."""

import codecs
import datetime
import json
import os
import shutil
from contextlib import nullcontext

import pytest

from prefpolicy.errors import InputError
from prefpolicy.outputs import refresh as module
from prefpolicy.outputs.formats.render import FORMATS, render
from prefpolicy.outputs.refresh import Refresh
from prefpolicy.outputs.registry import Output, Registry
from prefpolicy.policy.rule import Rule
from tests.support.repo import Repo

A, B, C = (
    Rule(id=name, date=datetime.date(2026, 1, day), text=f"Rule {name} — keep to it.")
    for day, name in enumerate("ABC", 1)
)
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs links and modes")


@pytest.fixture
def outputs(tmp_path):
    """The folder that holds the list of outputs."""
    return tmp_path / ".git" / "prefpolicy"


def add(outputs, output):
    with Registry.editing(outputs) as registry:
        registry.add(output)


def sync(outputs, *rules, create="all", check=False, also=()):
    with nullcontext(Registry(outputs)) if check else Registry.editing(outputs) as registry:
        run = Refresh(registry, create, check, past=lambda: [[A, B, C]])
        return [one.state for one in run.run([*registry.outputs, *also], lambda _: rules)]


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "cp1252"),
    ],
)
def test_encoding_and_line_ends_survive(repo, mark, encoding):
    path, own = repo.path / "AGENTS.md", "# Café  \r\nMixed\nends\r\n\r\n"
    path.write_bytes(mark + own.encode(encoding))
    repo.commit_rule("a", A.text)
    repo.run("sync", "--to", "AGENTS.md")
    repo.run("add", B.text)
    block = repo.run("render", "--format", "agents").stdout.replace("\n", "\r\n")
    assert A.text in block and B.text in block
    assert path.read_bytes() == mark + (own + block).encode(encoding)


def test_text_that_the_encoding_cannot_hold_changes_nothing(repo):
    path = repo.path / "AGENTS.md"
    path.write_bytes(b"Caf\xe9\n")
    repo.commit_rule("a", "日本語")
    result = repo.json("sync", "--to", "AGENTS.md", code=1)["outputs"][0]
    assert (result["status"], path.read_bytes()) == ("failed", b"Caf\xe9\n")
    assert "save it as UTF-8" in result["detail"]


@posix_only
def test_a_link_and_its_file_are_written_once_and_keep_their_mode(repo):
    target, link = repo.write("AGENTS.md", "Mine\n"), repo.path / "CLAUDE.md"
    target.chmod(0o640)
    link.symlink_to("AGENTS.md")
    repo.run("sync", "--to", "CLAUDE.md")
    repo.run("sync", "--to", "AGENTS.md")
    repo.commit_rule("a", A.text)
    assert [one["status"] for one in repo.json("sync")["outputs"][:2]] == ["written", "current"]
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o640
    assert target.read_text("utf-8").count("Rule A") == 1


@posix_only
@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("docs/AGENTS.md", "../../outside/AGENTS.md"),
        ("docs", "../outside"),
        ("docs/AGENTS.md", "../.git/description"),
        ("docs/AGENTS.md", "AGENTS.md"),
    ],
)
def test_a_link_out_of_the_repository_is_refused(tmp_path, link, target):
    root, outside = tmp_path / "repo", tmp_path / "outside"
    outside.mkdir()
    outputs, output = root / ".git/prefpolicy", Output(root / "docs/AGENTS.md", "agents")
    add(outputs, output)
    (root / link).parent.mkdir(exist_ok=True)
    (root / link).symlink_to(target)
    assert sync(outputs, A) == ["failed"]
    assert not list(outside.iterdir())
    assert not (root / ".git/description").exists()
    with pytest.raises(InputError, match="link"):
        add(outputs, output)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("reaches_the_file", [False, True])
def test_a_kill_is_not_an_edit(outputs, tmp_path, monkeypatch, format, reaches_the_file):
    add(outputs, Output(tmp_path / "out", format))
    sync(outputs, A)

    def killed(path, content):
        if reaches_the_file:
            path.write_bytes(content)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, "write_atomically", killed)
        sync(outputs, B)
    assert sync(outputs, C) == ["written"]
    assert (tmp_path / "out").read_text("utf-8") == render([C], format).text


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("remove", [os.unlink, lambda path: path.write_text("")])
def test_only_a_typed_sync_brings_back_what_was_deleted(outputs, tmp_path, format, remove):
    add(outputs, Output(tmp_path / "out", format))
    sync(outputs, A)
    remove(tmp_path / "out")
    assert sync(outputs, A, B, create="none") == sync(outputs, A, check=True) == ["missing"]
    assert sync(outputs, A, B) == ["written"]


def test_check_writes_nothing(outputs, tmp_path):
    path = tmp_path / "out.md"
    path.write_text(render([A], "hermes").text, "utf-8")
    assert sync(outputs, A, check=True, also=[Output(path)]) == ["current"]
    assert sync(outputs, A, B, check=True, also=[Output(path)]) == ["stale"]
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text("utf-8") == render([A], "hermes").text


def test_notes_keep_their_places(outputs, tmp_path):
    path = tmp_path / "out.md"
    add(outputs, Output(path))
    sync(outputs, A, B)
    b, a = path.read_text("utf-8").splitlines(keepends=True)[2:]
    top, end = "# Mine\n\n## Observed Preferences\nIntro.\n", "Last word.\n\n## Other\n- milk"
    path.write_text(f"{top}{b}\nAbout B.\n\n{a}{end}", "utf-8")
    assert sync(outputs, B, C) == ["written"]
    assert path.read_text("utf-8") == f"{top}- [2026-01-03] {C.text}\n{b}\nAbout B.\n\n{end}"


@pytest.mark.parametrize(
    "text",
    [
        "<!-- prefpolicy:begin -->\nNo end.\n",
        "<!-- prefpolicy:begin -->\n<!-- prefpolicy:end -->\n" * 2,
        "```\nNo end.\n",
    ],
)
def test_a_broken_file_is_left_alone_and_stops_no_other(outputs, tmp_path, text):
    broken = Output(tmp_path / "AGENTS.md", "agents")
    broken.path.write_text(text)
    assert sync(outputs, A, also=[broken, Output(tmp_path / "out.md")]) == ["failed", "written"]
    assert broken.path.read_text() == text


def test_a_copy_of_the_repository_writes_its_own_files(repo, tmp_path):
    repo.run("sync", "--to", "AGENTS.md")
    copy = Repo(shutil.copytree(repo.path, tmp_path / "copy"))
    copy.run("add", "Be brief.")
    assert "Be brief." in (copy.path / "AGENTS.md").read_text("utf-8")
    assert "Be brief." not in (repo.path / "AGENTS.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("content", "advice"), [("{", "Delete it"), (json.dumps({"version": 2}), "Upgrade")]
)
def test_an_unreadable_list_of_outputs_is_not_rewritten(repo, content, advice):
    registry = repo.write(".git/prefpolicy/outputs.json", content)
    assert advice in repo.run("sync", code=1).stderr
    assert registry.read_text() == content
