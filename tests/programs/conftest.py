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
