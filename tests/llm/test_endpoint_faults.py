"""What real servers do when they are busy, or when a request does not fit."""

import json
import time
from email.utils import formatdate

import pytest

from tests.support.llm import ASKS, TEST, answer, request_in
from tests.support.words import candidates, chat, export, summary

TICKETS = chat(*(f"ticket {number} has no test" for number in range(300)))


def completion(content, **rest):
    return 200, {}, {"choices": [{"message": {"content": content}}], **rest}


def prompt_of(body):
    return body["messages"][0]["content"]


@pytest.mark.parametrize("context", [4096, 4095, 2500])
def test_a_request_that_is_cut_in_silence_is_made_smaller(repo, tmp_path, endpoint, context):
    def cutting(body):
        is_cut = len(prompt_of(body)) / 3 > context
        return is_cut and completion('{"lessons": []}', usage={"prompt_tokens": context})

    endpoint.instead = cutting
    found = candidates(repo.run, "propose", export(tmp_path, TICKETS), *endpoint.flags)
    assert summary(found) == [("proposed", 300, TEST)]


def test_an_honest_count_of_tokens_shrinks_nothing(cli, tmp_path, endpoint):
    def counting(body):
        content = json.dumps(answer(request_in(prompt_of(body))))
        return completion(content, usage={"prompt_tokens": len(prompt_of(body)) // 40 * 10})

    endpoint.instead = counting
    cli("scan", export(tmp_path, TICKETS), *endpoint.flags)
    assert len(endpoint.calls) == 2


def test_no_room_left_for_the_answer_is_an_overflow(cli, tmp_path, endpoint):
    refusal = (400, {}, {"message": "max_tokens must be at least 1, got -2916."})
    endpoint.instead = lambda body: len(prompt_of(body)) > 6000 and refusal
    found = candidates(cli, "scan", export(tmp_path, TICKETS), *endpoint.flags)
    assert summary(found) == [("ready", 300, TEST)]


@pytest.mark.parametrize(
    ("status", "name", "value"),
    [
        (429, "retry-after-ms", lambda: "20000"),
        (429, "Retry-After", lambda: "19.5"),
        (503, "Retry-After", lambda: "20"),
        (503, "Retry-After", lambda: formatdate(time.time() + 25, usegmt=True)),
    ],
)
def test_the_pause_that_a_server_asks_for_is_kept(
    cli, tmp_path, endpoint, pauses, status, name, value
):
    endpoint.instead = lambda _: len(endpoint.calls) == 1 and (status, {name: value()}, {})
    found = candidates(cli, "scan", export(tmp_path, chat(*ASKS)), *endpoint.flags)
    assert summary(found) == [("ready", 3, TEST)] and 10 < max(pauses) <= 25


def test_content_may_be_a_list_of_parts(cli, tmp_path, endpoint):
    def in_parts(body):
        text = json.dumps(answer(request_in(prompt_of(body))))
        thought = {"type": "thinking", "thinking": [{"type": "text", "text": "{}"}]}
        return completion([thought, *({"type": "text", "text": x} for x in (text[:9], text[9:]))])

    endpoint.instead = in_parts
    found = candidates(cli, "scan", export(tmp_path, chat(*ASKS)), *endpoint.flags)
    assert summary(found) == [("ready", 3, TEST)]
