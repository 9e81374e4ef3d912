"""The plugins' files. tests/programs/test_plugins.py installs them in the real programs."""

import json
import subprocess

import pytest

from prefpolicy.install.hook_settings import EVENTS
from tests.support.plugins import ROOT, plugin_files
from tests.support.setup import files_in


def test_the_committed_files_are_what_the_source_generates():
    wanted = plugin_files()
    found = {ROOT / name for name in wanted}
    found.update(*(files_in(ROOT / folder) for folder in (".claude-plugin", "plugin", "skills")))
    committed = {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in found}
    assert committed == wanted, "Run `make docs`."


@pytest.mark.parametrize("is_repository", [False, True])
def test_a_project_without_a_policy_is_left_alone(tmp_path, is_repository):
    if is_repository:
        subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    before = files_in(tmp_path)
    hooks = json.loads(plugin_files()["plugin/hooks/hooks.json"])["hooks"]
    for event in EVENTS["claude"]:
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(tmp_path)}
        done = subprocess.run(
            hooks[event][0]["hooks"][0]["command"],
            shell=True,
            cwd=tmp_path,
            input=json.dumps(payload | {"prompt": "No, always use pnpm here."}).encode(),
            capture_output=True,
        )
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert files_in(tmp_path) == before
