import os
import shutil

import pytest

from prefpolicy.git.personal import default_folder
from tests.support import logs
from tests.support.llm import own_home  # noqa: F401
from tests.support.repo import Repo

PNPM = "No, always use pnpm here, not npm."


class Project(Repo):
    days = 0

    def corrected(self, said=PNPM, times=3, agent=logs.claude):
        """The person says this in more conversations."""
        for _ in range(times):
            Project.days = Project.days % 28 + 1
            agent(self.home, self.path, Project.days, said)

    def proposed(self, said=PNPM, **options):
        self.corrected(said, **options)
        [name] = self.json("propose")["opened"]
        return name

    def take(self, *flags, said=PNPM):
        """Accept a new proposal just for oneself. Returns the rule's id."""
        before = self.active()
        self.run("accept", "--mine", self.proposed(said), *flags)
        [name] = set(self.active()) - set(before)
        return name

    def reads(self, name=".claude/rules/prefpolicy.local.md"):
        path = self.path / name
        return path.read_text() if path.exists() else ""


@pytest.fixture
def make(_initialised, tmp_path, own_home):  # noqa: F811
    """Makes a project that learns from Claude Code's logs."""
    Project.days = 0

    def make(folder, address=None):
        skipped = shutil.ignore_patterns("hooks")
        project = Project(shutil.copytree(_initialised, tmp_path / folder, ignore=skipped))
        project.home = own_home
        project.git("remote", "add", "origin", address or f"git@example.com:{folder}.git")
        project.git("config", "prefpolicy.from", "claude")
        os.utime(project.path / "policy", (0, 0))  # It is older than the logs.
        return project

    return make


@pytest.fixture
def shop(make):
    return make("acme/shop")


@pytest.fixture
def mine(own_home):  # noqa: F811
    return Repo(default_folder())
