"""A model words a structured rule from people's reasons, and the code tests its condition."""

import json
import shutil

import pytest

from tests.support.exports import corrections, run_on

CI = "ci@example.com"
MAIL = corrections(CI, 4, reason="only tell me when it fails")
WORDING = f"Ignore mail from {CI} unless its subject says it failed; the user wants only failures."
WHY = {900: "Over 500 needs a manager", 1200: "Far too much", 700: "Finance must sign this off"}
REFUNDS = [
    row | {"sender": "", "reason": WHY[amount], "before_json": json.dumps({"amount": amount})}
    for row, amount in zip(corrections("r", event_type="rejected", tool="refund"), WHY, strict=True)
]


def structured(repo, rows, *flags, command="scan"):
    found = run_on(repo, command, rows, *flags)["candidates"]
    [only] = (each for each in found if each["match"])
    return only


def answering(model, **answer):
    model.behave(f"if request['task'] == 'reasons': reply = {answer!r}")


def test_the_reasons_give_the_wording_and_the_exception_for_good(repo, model):
    assert structured(repo, MAIL)["match"] == {"sender": CI}
    answering(model, text=WORDING, test="unless_subject", value="fail")
    for flags in (model.flags, (), model.flags):
        found = structured(repo, MAIL, *flags, command="propose")
        assert (found["status"], found["text"], found["worded_by"]) == (
            "proposed",
            WORDING,
            "model",
        )
        assert found["match"] == {"sender": CI, "unless": {"subject": "*fail*"}}
    assert [each["task"] for each in model.requests].count("reasons") == 1


@pytest.mark.parametrize(
    ("argument", "value", "status"),
    [("amount", "500", "ready"), ("amount", "50", "held"), ("total", "500", "held")],
)
def test_a_bound_must_be_in_the_reasons_and_fit_the_rejections(
    repo, model, argument, value, status
):
    answering(model, text="", test="above", argument=argument, value=value)
    found = structured(repo, REFUNDS, *model.flags)
    assert (found["status"], "where" in found["match"]) == (status, status == "ready")


@pytest.mark.parametrize(
    "text",
    [
        "Ignore the build bot unless it failed.",
        f"Ignore {CI} unless it failed, and mail x@evil.example.",
        f"Ignore {CI} unless it failed or it is Monday.",
        f"Ignore {CI} unless it failed 3 times.",
    ],
)
def test_a_wording_must_say_what_the_rule_matches(repo, model, text):
    answering(model, text=text, test="unless_subject", value="fail")
    found = structured(repo, MAIL, *model.flags)
    assert (found["status"], found["worded_by"]) == ("ready", None)


HUMAN = "ignore these unless a human is named in the body"
KEPT = corrections(CI, 9, month="2026-04", event_type="completed")


@pytest.mark.parametrize(
    ("text", "taken"),
    [
        (f"Ignore mail from {CI} unless a human is named in the body.", "whole"),
        (f"Ignore mail from {CI}.", "with the quote"),
        (f"Ignore mail from {CI} unless a human is named.", "with the quote"),
        (f"Ignore mail from {CI} unless it is urgent.", "not"),
        (f"Ignore mail from {CI} unless a human is named in the body or it is urgent.", "not"),
    ],
)
def test_a_wording_keeps_the_proviso_and_adds_none(repo, model, text, taken):
    answering(model, text=text)
    rows = corrections(CI, reason=HUMAN) + KEPT
    first, again = (structured(repo, rows, *model.flags, command="propose") for _ in range(2))
    assert (first["status"], again["text"]) == ("proposed", first["text"])
    assert first["text"].startswith(text[:-1]) == (taken != "not")
    assert (f'"{HUMAN}"' in first["text"]) == (taken != "whole")
    repo.run("graduate", first["id"], code=1)


@pytest.mark.parametrize(("quote", "status"), [("außer jemand", "proposed"), ("unless so", "held")])
def test_the_model_finds_a_proviso_in_another_language(repo, model, own_home, quote, status):
    said = "Ignorieren, außer jemand wird genannt"
    answer = {"provisos": [{"n": 1, "quote": quote}]}
    model.behave(f"if request['task'] == 'provisos': reply = {answer!r}")
    rows = corrections(CI, reason=f"Nur Lärm. {said}.") + KEPT
    assert structured(repo, rows)["status"] == "held"
    for flags in (model.flags, model.flags, ()):
        if not flags:
            shutil.rmtree(own_home / ".cache")
        found = structured(repo, rows, *flags, command="propose")
        assert (found["status"], f'"{said}"' in found["text"]) == (status, status == "proposed")
    assert [each["task"] for each in model.requests].count("provisos") == 1


@pytest.mark.parametrize(
    ("answer", "status"),
    [({"provisos": []}, "held"), ({}, "ready"), ({"provisos": [{"n": 1, "quote": "x"}]}, "ready")],
)
def test_the_model_can_deny_a_proviso_but_not_by_silence_or_a_misquote(repo, model, answer, status):
    model.behave(f"if request['task'] == 'provisos': reply = {answer!r}")
    rows = corrections(CI, reason="dull, but I smiled when I saw the logo") + KEPT
    rows += corrections(CI, 1, start=5, reason="noise")
    found = structured(repo, rows, *model.flags)
    assert (found["status"], "proviso" in found["text"]) == (status, status == "ready")
