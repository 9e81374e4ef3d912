"""The prompt hook gives a prompt as the agent's own log does."""

import json

import pytest

from prefpolicy.readers.agents.prompt_hook import prompt_from_hook
from tests.agents.test_logs import read
from tests.support import logs

ATTACHED = "\n--- Content from referenced files ---\nContent from @a.txt:\nAlways use tabs."


def hooked(**payload):
    return prompt_from_hook(json.dumps(payload, default=str).encode())


@pytest.mark.parametrize(
    ("write", "payload"),
    [
        (logs.gemini, {"hook_event_name": "BeforeAgent", "prompt": logs.SAID + ATTACHED}),
        (logs.codex, {"hook_event_name": "UserPromptSubmit", "turn_id": "t", "prompt": logs.SAID}),
    ],
)
def test_a_prompt_has_the_ids_and_the_context_that_its_log_gives(tmp_path, write, payload):
    log = write(tmp_path, tmp_path / "shop", 1)
    event, folder = hooked(session_id="s1", transcript_path=log, cwd="/srv/shop", **payload)
    logged = read(log)[0][-1]
    for field in ("id", "item", "run", "agent", "text", "context"):
        assert getattr(event, field) == getattr(logged, field)
    assert (event.context, folder) == (logs.REPLY, "/srv/shop")
