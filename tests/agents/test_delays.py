"""Each log that has both times gives the length of a message and the delay of its answer."""

import pytest

from prefpolicy.readers.agents import cline, cline_sessions, codex, copilot_cli, gemini, messages
from tests.support import agents

START = 1_788_163_200_000
#: Whether the agent said it, when, and what.
TURNS = [(False, START, "Add a page"), (True, START + 9000, "It is at /about")]
TURNS += [(False, START + 54_000, "Link to it")]


def _codex(by_agent, ts, text):
    kind = "agent_message" if by_agent else "user_message"
    return agents.codex_line("event_msg", type=kind, message=text) | {"timestamp": ts}


def _copilot(by_agent, ts, text):
    kind = "assistant.message" if by_agent else "user.message"
    return {"type": kind, "timestamp": ts, "data": {"content": text}}


def _gemini(by_agent, ts, text):
    return {
        "id": str(ts),
        "type": "gemini" if by_agent else "user",
        "timestamp": ts,
        "content": text,
    }


def _cline(by_agent, ts, text):
    return {"type": "say", "say": "text" if by_agent else "user_feedback", "ts": ts, "text": text}


def _plain(by_agent, ts, text):
    return {"role": "assistant" if by_agent else "user", "ts": ts, "content": text}


def log(record):
    return [record(*turn) for turn in TURNS]


SESSION = {"version": 1, "updated_at": "", "agent": "lead", "sessionId": "s"}
LOGS = [
    (codex, agents.rollout("s") + log(_codex)),
    (copilot_cli, log(_copilot)),
    (gemini, [{"sessionId": "s", "projectHash": "h"}, *log(_gemini)]),
    (cline, log(_cline)),
    (cline_sessions, [SESSION | {"messages": log(_plain)}]),
    (messages, [{"messages": log(_plain)}]),
]


@pytest.mark.parametrize(("reader", "records"), LOGS)
def test_the_answer_has_the_length_and_the_delay(reader, records):
    found = [(each.answered_words, each.delay) for each in agents.read(reader, records)]
    assert found == [(0, 0), (4, 45)]


def test_steering_codex_while_it_runs_a_command_is_no_answer():
    records = agents.rollout("s") + log(_codex)
    records.insert(-1, agents.codex_line("response_item", type="function_call", name="shell"))
    assert [each.delay for each in agents.read(codex, records)] == [0, 0]
