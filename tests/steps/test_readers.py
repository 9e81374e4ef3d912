"""What each agent ran and edited, from invented logs."""

from pathlib import Path

import pytest

from prefpolicy.readers.calls.call import records_in
from prefpolicy.readers.calls.logs import AGENTS
from prefpolicy.steps.step import steps_of
from tests.support.calls import Edit, Prompt, Reply, Run, SentBack, SubAgent, hook_event, write_log

FOLDER = "/work/shop"


@pytest.fixture(params=AGENTS)
def agent(request):
    return request.param


def read(agent, log):
    return AGENTS[agent].reader.read(log, records_in(log))


def shown(calls):
    return [f"{step.kind} {step.text}".strip() for step in steps_of(calls, FOLDER)]


def test_only_what_was_carried_out_is_a_call(agent, tmp_path):
    actions = [Edit(f"{each}.py", each) for each in ("done", "failed", "refused")]
    actions += [Run(f"make {each}", each) for each in ("done", "failed", "refused")]
    log = write_log(agent, tmp_path, FOLDER, actions)
    assert shown(read(agent, log)) == ["edit done.py", "run make done", "run make failed"]


def test_a_stop_is_a_reply_that_ends_a_turn_and_is_no_question(agent, tmp_path):
    actions = [Reply("Which one?"), Prompt(), Reply("I will look."), Run("ls"), Reply(), SentBack()]
    actions += [Run("make"), Reply(), Prompt(), Reply()]
    calls = read(agent, write_log(agent, tmp_path, FOLDER, actions))
    assert shown(calls) == ["run ls", "run make", "stop", "stop"]
    assert [each.is_pending for each in calls] == [False, False, False, True]


def test_a_sub_agents_calls_are_in_its_parents_session_or_unseen(agent, tmp_path):
    actions = [Run("ls"), SubAgent((Edit("a.py"),)), Run("make"), SubAgent(has_log=False)]
    log = write_log(agent, tmp_path, FOLDER, actions)
    assert shown(read(agent, log)) == ["run ls", "edit a.py", "run make", "unseen"]


@pytest.mark.parametrize("last", [Run("make", "pending"), Edit("a.py", "pending"), Reply()])
def test_a_hook_gets_all_but_its_own_call(agent, tmp_path, last):
    log = write_log(agent, tmp_path, FOLDER, [Edit("a.py"), Run("make"), last])
    event = hook_event(agent, log, FOLDER, last)
    calls = AGENTS[agent].reader.earlier_calls(Path(event["transcript_path"]), event)
    assert shown(calls) == ["edit a.py", "run make"]
