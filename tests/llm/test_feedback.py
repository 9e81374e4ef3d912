"""A model groups a writer's praise and complaints, in whatever words they come."""

from functools import partial

import pytest

from tests.support.llm import answer, study
from tests.support.words import export, said

LESSONS = {"voice": "Keep each character's voice distinct.", "purple": "Write plain prose."}
PURPLE = ("Too purple", "the prose is too purple", "so purple, ugh")


def feedback(*texts, **fields):
    return said(*texts, event_type="feedback", kind="chapter", **fields)


def after_study(repo, rows):
    file = export(repo.path.parent, rows)
    study(repo, file, reply=partial(answer, lessons=LESSONS))
    return repo.json("propose", file)["candidates"]


@pytest.mark.parametrize(
    "praise",
    [("I love this character voice", "Love her voice here!", "Great voice"), ("Great voice",) * 3],
)
def test_praise_and_a_complaint_give_one_rule_each(repo, praise):
    found = after_study(repo, feedback(*praise, *PURPLE, "This is great!"))
    assert {
        each["text"]: (each["status"], each["count"], each["exceptions"]) for each in found
    } == {
        LESSONS["voice"]: ("proposed", 3, 0),
        LESSONS["purple"]: ("proposed", 3, 1),
    }


def test_more_praise_is_no_correction_of_the_rule(repo):
    rows = feedback("I love this character voice", "Love her voice here!", "Great voice")
    [found] = after_study(repo, rows)
    repo.run("accept", found["id"])
    later = [feedback("Lovely voice", ts=f"2099-01-0{day}T09:00:00Z")[0] for day in (1, 2, 3)]
    after_study(repo, rows + later)
    [rule] = repo.json("report")["rules"]
    assert rule["verdict"] != "recurring" and repo.proposals() == []
