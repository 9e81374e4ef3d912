"""A message is read once, by a model that saw it, and no part of an answer is lost in silence."""

import json
from functools import partial

import pytest

from tests.support.llm import ASKS, TEST, answer, request_in, study
from tests.support.words import candidates, chat, export, summary

DOCKER = "Restart the services with docker after each change."
DEPLOY = "Run `make deploy` after each test."


def scanned(repo):
    return summary(candidates(repo.run, "scan"))


def ask(repo, *args):
    return json.loads(repo.run("study", *args).stdout)


def give(repo, reply, code=0):
    return repo.run("study", "--answer", "-", stdin=json.dumps(reply), code=code)


@pytest.mark.parametrize("flags", [(), ("--prompt",)])
@pytest.mark.parametrize("filler", ['say "so" again ', "请不要再这样写了", "🙂 fine "])
def test_each_request_passes_an_agents_shell_whole(repo, tmp_path, flags, filler):
    rows = chat(*(f"test {number}: {filler * (3, 20, 60)[number % 3]}" for number in range(24)))
    files, seen = [export(tmp_path, rows)], []
    while '"task": "done"' not in (result := repo.run("study", *files, *flags)).stdout:
        assert len(result.output.encode()) < 24_000
        request = request_in(result.stdout) if flags else json.loads(result.stdout)
        seen += [each["text"].partition(":")[0] for each in request.get("messages", ())]
        give(repo, answer(request))
    assert sorted(seen) == sorted(f"test {number}" for number in range(24))
    assert scanned(repo) == [("ready", 24, TEST)]


def test_an_answer_does_not_count_for_a_message_that_came_later(repo, tmp_path):
    first = ask(repo, export(tmp_path, chat(*ASKS[:2])))
    ask(repo, export(tmp_path, chat(ASKS[2], item_id="later", id="9")))
    give(repo, answer(first))
    assert [each["text"] for each in ask(repo)["messages"]] == [ASKS[2]]


def test_an_answer_to_another_request_is_refused(repo, tmp_path):
    first = ask(repo, export(tmp_path, chat("Rename the zebra module")))
    assert f'"request": "{first["request"]}"' in first["prompt"]
    nothing = {"request": first["request"], "lessons": []}
    give(repo, nothing)
    ask(repo, export(tmp_path, chat(*ASKS)))
    assert "answers another request" in give(repo, nothing, code=2).stderr
    assert len(ask(repo)["messages"]) == 3


def test_what_has_recurred_is_confirmed_before_more_is_read(repo, tmp_path):
    rows = chat(*(f"ticket {number} has no test, {'and so on ' * 20}" for number in range(90)))
    give(repo, answer(ask(repo, export(tmp_path, rows))))
    second = ask(repo)
    assert second["task"] == "confirm" and second["left"] > 30
    give(repo, answer(second))
    assert [each["text"] for each in candidates(repo.run, "propose")] == [TEST]


def test_a_long_conversation_does_not_hide_the_others_from_the_second_reading(repo, tmp_path):
    rows = chat(*ASKS[:2]) + chat(*(f"test number {n}" for n in range(30)), item_id="long")
    rows = [row | {"id": n, "ts": f"2026-03-01T10:{n:02}:00Z"} for n, row in enumerate(rows)]
    [lesson] = study(repo, export(tmp_path, rows))[-1]["lessons"]
    assert len({each["conversation"] for each in lesson["evidence"]}) == 3


def test_of_an_instruction_file_only_the_relevant_orders_go_along(repo, tmp_path):
    lines = [f"The test path {n} has the format `a/{n}/b`." for n in range(100)]
    lines += [f"Never paint wall {n} green." for n in range(100)]
    repo.write("CLAUDE.md", "\n\n".join([*lines, "Run each test twice."]))
    collect, confirm = study(repo, export(tmp_path, chat(*ASKS)))
    for listed in (collect["lessons"], confirm["known"]):
        assert [each["text"] for each in listed] == ["Run each test twice."]


@pytest.mark.parametrize(
    ("field", "value"),
    [("chance", "<a number>"), ("chance", "high"), ("chance", True), ("unrelated", ["first"])],
)
def test_a_value_that_cannot_be_read_is_refused_by_name(repo, tmp_path, field, value):
    give(repo, answer(ask(repo, export(tmp_path, chat(*ASKS)))))
    request = ask(repo)
    error = give(repo, answer(request, **{field: value}), code=2).stderr
    assert f"`{field}` of the lesson {request['lessons'][0]['id']}" in error
    give(repo, answer(request))
    assert scanned(repo) == [("ready", 3, TEST)]


def test_a_program_may_be_named_by_its_file(repo, tmp_path):
    rows = chat(*(f"{word} restart what @docker-compose.yml has" for word in ("now", "so", "and")))
    study(repo, export(tmp_path, rows), reply=partial(answer, lessons={"restart": DOCKER}))
    assert ("ready", 3, DOCKER) in scanned(repo)


def test_a_refused_wording_is_named_and_asked_for_again(repo, tmp_path):
    rows = chat(*ASKS, "restart @docker-compose.yml")
    first = ask(repo, export(tmp_path, rows))
    assert DEPLOY in give(repo, answer(first, {"test": DEPLOY, "restart": DOCKER})).stdout
    second = ask(repo)
    assert [each["text"] for each in second["messages"]] == list(ASKS)
    assert second["refused"] == [
        {"text": DEPLOY, "fault": "names 'make deploy', which its evidence does not"}
    ]
    study(repo)
    assert ("ready", 3, TEST) in scanned(repo)


@pytest.mark.parametrize(("mends", "found"), [(True, [TEST]), (False, [])])
def test_a_run_asks_for_a_refused_wording_once_more(repo, tmp_path, model, mends, found):
    lessons = {"test": DEPLOY, "restart": DOCKER}
    model.behave(f"if not ({mends} and calls > 1): reply = answer(request, {lessons})")
    file = export(tmp_path, chat(*ASKS, "restart @docker-compose.yml"))
    result = repo.json("propose", file, *model.flags)
    assert [each["text"] for each in result["candidates"] if each["branch"]] == found
    assert (result["llm"]["read"], result["llm"]["left"], len(model.sent)) == (4, 0, 7)


def test_the_model_may_find_that_one_mention_is_meant_to_last(repo, tmp_path):
    rule = "Write no MD files unless asked."

    def reply(request):
        found = answer(request, {"MD files": rule, "editing": "Edit the .json for me."})
        for lesson in found.get("lessons", ()):
            lesson["evidence"][0]["kind"] = "rule" if lesson["text"] == rule else "correction"
        return found

    rows = chat("No MD files unless I ask", "I hate editing the .json by hand")
    study(repo, export(tmp_path, rows), reply=reply)
    assert [text for status, _, text in scanned(repo) if status == "ready"] == [rule]


def test_a_message_that_only_fits_a_lesson_is_not_counted(repo, tmp_path):
    def reply(request):
        found = answer(request)
        found["lessons"][0]["evidence"][2]["kind"] = "case"
        return found

    study(repo, export(tmp_path, chat(*ASKS[:2], "the test server is down")), reply=reply)
    assert scanned(repo) == [("watching", 2, TEST)]
