import json

import pytest

from tests.support.calls import Reply, hook_event, write_log
from tests.support.llm import model, own_home

__all__ = ["model", "own_home"]


@pytest.fixture
def hook(repo, tmp_path):
    """Ask the hook about the last of a session's actions. Gives its decision and its reason."""

    def ask(*actions, agent="claude", session="s1", folder=repo.path):
        log = write_log(agent, tmp_path / "logs", folder, actions, session)
        event = hook_event(agent, log, folder, actions[-1], session)
        event |= {"turn_id": "t"} if agent == "codex" else {}
        done = repo.run("capture", "--hook", "--only-here", stdin=json.dumps(event))
        assert done.stderr == ""
        answer = json.loads(done.stdout or "{}")
        answer = answer.get("hookSpecificOutput", answer)
        reason = next((v for k, v in answer.items() if k.endswith(("eason", "Context"))), "")
        sends_back = "block" if reason and isinstance(actions[-1], Reply) else ""
        return sends_back or answer.get("permissionDecision") or answer.get("decision"), reason

    return ask
