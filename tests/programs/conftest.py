"""Tests with the real agents, against a scripted model.

`bash .ci/install-agents` installs their pinned copies, or with `latest` the newest. `TEST_AGENTS`
names another folder for them, and `REQUIRE_AGENTS=1` makes a missing one a failure. Hermes needs
Python 3.11 to 3.13.

A test that takes `agent` runs once for each coding agent, which `@only("codex")` narrows. It runs
commands through `sandbox`, talks to the agent as `agents.py` shows, and reads what the scripted
model of `model.py` was sent. `test_delivery.py` has short examples.

The sandbox guards against accidents, and not against a hostile program: it hides no file outside
/tmp. Unless you are root it needs unprivileged user namespaces, which Ubuntu allows after
`sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0`.
"""

import os
import shutil
import sys

import pytest

from tests.programs.agents import AGENTS, program_of
from tests.programs.model import Model
from tests.programs.sandbox import Sandbox


@pytest.fixture
def sandbox(tmp_path_factory):
    """Its project is a git repository with one commit."""
    missing = [name for name in (*AGENTS, "hermes", "node") if not program_of(name).exists()]
    missing += [name for name in ("tmux", "unshare") if not shutil.which(name)]
    if missing or sys.platform != "linux":
        stop = pytest.fail if os.environ.get("REQUIRE_AGENTS") else pytest.skip
        stop(f"Needs Linux and `bash .ci/install-agents`. Missing: {', '.join(missing)}.")
    # A short name, as the path of a socket has at most 107 bytes.
    with Sandbox(tmp_path_factory.mktemp("box")) as sandbox:
        (sandbox.bin / "node").symlink_to(program_of("node"))
        sandbox.run("git", "init")
        sandbox.run("git", "commit", "--allow-empty", "-m", "Start")
        yield sandbox


@pytest.fixture
def model(sandbox):
    return Model(sandbox)


@pytest.fixture(params=AGENTS)
def agent(request, sandbox, model):
    """Each program in turn, as the only one on the sandbox's PATH."""
    return AGENTS[request.param](sandbox, model)
