"""Steps that the tests of outputs share."""

import re
import shutil

from prefpolicy.git.workspace import Workspace
from prefpolicy.install.outputs import deliver_to
from tests.support.exports import corrections
from tests.support.repo import Repo, write_csv

HANDWRITTEN = "# Shop\n\nRun `make` before anything else.\n"
TABS, REWORDED = "Use tabs.", "No spaces at the left margin, ever."
COPILOT, CURSOR = ".github/copilot-instructions.md", ".cursor/rules/prefpolicy.mdc"
TENSE = "Write in the present tense."


def commit(repo, message="Edit"):
    repo.git("add", "-A")
    repo.git("commit", "-q", "-m", message)


def read(repo, name="AGENTS.md"):
    return (repo.path / name).read_text("utf-8")


def lines(repo, name="AGENTS.md"):
    block = read(repo, name).partition("prefpolicy:begin")[2].partition("prefpolicy:end")[0]
    return sorted(line[2:] for line in block.splitlines() if line.startswith("- "))


def edit(repo, name, old, new):
    assert old in read(repo, name)
    repo.write(name, read(repo, name).replace(old, new))


def in_step(repo, name="AGENTS.md"):
    assert lines(repo, name) == sorted(rule["text"] for rule in repo.json("show")["rules"])
    assert repo.json("check")["problems"] == []
    assert repo.git("status", "--porcelain") == ""


def propose(repo, count):
    rows = [row for n in range(count) for row in corrections(f"bot@host{n}.example", 3)]
    repo.run("propose", write_csv(repo.path.parent / "export.csv", rows))
    return [f"prefpolicy/rule/{name}" for name in repo.proposals()]


def stated(repo, text="Add a test for each fix."):
    """The branch of a new proposal, and its rule's file."""
    repo.run("add", text, "--propose")
    [name] = repo.proposals()
    return f"prefpolicy/rule/{name}", f"policy/rules/{name}.yaml"


def merge(repo, branch, style):
    if style == "squash":
        repo.git("merge", "-q", "--squash", branch)
        repo.git("commit", "-q", "--no-edit")
    elif style == "rebase":
        repo.git("rebase", "-q", "main", branch)
        repo.git("switch", "-q", "main")
        repo.git("merge", "-q", "--ff-only", branch)
    else:
        repo.git("merge", "-q", "--no-ff", "--no-edit", branch)


def copy(source, target):
    return Repo(shutil.copytree(source, target, ignore=shutil.ignore_patterns("hooks")))


def revert_leaving_its_line(repo, is_reworded):
    repo.run("add", TABS)
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    repo.git("revert", "--no-edit", "HEAD^")
    if is_reworded:
        edit(repo, "AGENTS.md", TABS, REWORDED)
        commit(repo)


def clone_of(repo, depth):
    """With `offline`, the rest of the history cannot be fetched."""
    if depth == "same":
        return repo
    clone = Repo(repo.path.with_name("clone"))
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), clone.path)
    if depth == "offline":
        clone.git("remote", "set-url", "origin", repo.path.with_name("gone").as_uri())
    return clone


def empty_slot(repo):
    return re.search(r"  <!-- \d+ -->\n(?=  <!-- )", read(repo))[0]


def have(repo, files):
    for name, text in files.items():
        if text.startswith("->"):
            (repo.path / name).symlink_to(text[2:])
        else:
            repo.write(name, text)
    repo.git("add", "-A")
    repo.git("commit", "-q", "--allow-empty", "-m", "Instruct the agents")


def deliver(repo, agents, *named):
    return deliver_to(Workspace.find(repo.path), agents.split(), [repo.path / n for n in named])
