"""Repeated heavy rewrites of one kind of work are an approach that is not working."""

import pytest

from tests.report.story import day, rows

DRAFT = "The harbour lay silent under fog while gulls circled the empty masts at dawn."
REWRITE = "Mara kicked open the tavern door and demanded her brother's share of the gold."


def revised(days, after=REWRITE, kind="blurb", **fields):
    return rows("revision", days, "", before_json=DRAFT, after_json=after, kind=kind, **fields)


def approved(days, kind="blurb", **fields):
    return rows("approved", days, "", kind=kind, **fields)


def listed(story, events):
    return [(e["kind"], e["count"], e["drafts"]) for e in story.report(events)["rewritten"]]


def test_every_view_has_counts_and_dates_and_no_words(story):
    events = revised([1, 2, 3], project="novel") + approved([4], project="novel")
    dates = {"first": day(1)[:10], "last": day(3)[:10]}
    [found] = story.report(events)["rewritten"]
    assert found == {"kind": "blurb", "project": "novel", "count": 3, "drafts": 4, **dates}
    text = story.repo.run("report", story.export(events)).stdout
    markdown = story.repo.run("report", story.export(events), "--format", "markdown").stdout
    for view in (text, markdown, story.page(events).read_text(encoding="utf-8")):
        assert all(each in view for each in ("not working", "3 of 4 drafts", *dates.values()))
        assert "harbour" not in view
        assert "tavern" not in view


@pytest.mark.parametrize(
    "events",
    [
        revised([1, 2]),
        [row for n in range(3) for row in revised([n], f"{REWRITE} {n}", item_id="one")],
        revised([1, 2]) + revised([3], kind="chapter"),
        revised([1, 2], project="a") + revised([3], project="b"),
        revised([1, 2, 3]) + approved([4, 5, 6]),
        revised([1, 2, 3]) + revised([4], DRAFT) + revised([5, 6], DRAFT.replace("fog", "mist")),
        revised(range(20)) + approved(range(20, 26)),
    ],
    ids=["two", "one draft", "two kinds", "two projects", "approved", "touched up", "mended"],
)
def test_what_is_not_listed(story, events):
    assert listed(story, events) == []


def test_a_draft_that_is_approved_after_its_rewrite_was_not_left_alone(story):
    events = []
    for n in range(3):
        events += revised([n], item_id=f"d{n}") + approved([n + 0.1], item_id=f"d{n}")
    assert listed(story, events) == [("blurb", 3, 3)]


def test_other_kinds_old_drafts_and_the_agents_own_approvals_do_not_count_against(story):
    others = approved(range(9), "chapter") + approved(range(9), actor="agent")
    events = approved(range(-30, 0)) + revised(range(6)) + others
    assert listed(story, events) == [("blurb", 6, 10)]
