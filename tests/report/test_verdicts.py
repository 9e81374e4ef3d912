import json

import pytest

from tests.report.story import CI, day, other_mail, outcome, overrides, remarks, rows

WEEKLY = range(-35, 0, 5)


def test_four_corrections_after_the_merge_are_recurring_and_no_duplicate_is_proposed(story):
    earlier = rows("ignored", [-20, -10, -5])
    rule_id = story.learn(earlier)
    events = earlier + rows("ignored", [2, 3, 9, 15])

    rule = story.only(events)

    assert (rule["id"], *outcome(rule)) == (rule_id, "recurring", 3, 4)
    assert rule["since"] == "2025-05-01T12:00:00Z"
    assert f"prefpolicy graduate {rule_id}" in rule["next"]
    story.repo.run("propose", story.export(events))
    assert story.repo.proposals() == []
    story.repo.run("graduate", rule_id)
    assert "graduation to a guardrail is proposed" in story.only(events)["next"]


def test_a_rule_that_no_guardrail_can_state_is_not_told_to_graduate(story):
    story.mail_rule(match={"sender": "build-bot"})
    assert "prefpolicy match" in story.only(rows("ignored", [1, 2, 3], "build-bot"))["next"]


def test_silence_after_an_ignore_rule_is_only_quiet(story):
    story.mail_rule()
    rule = story.only(rows("ignored", WEEKLY) + rows("created", [-9]) + other_mail(-40, 200))
    assert outcome(rule) == ("quiet", 7, 0)
    assert "prefpolicy eval ci" in rule["next"]
    assert rule["rates"]["before"]["items"] == 8
    assert rule["rates"]["after"]["share"] is None
    assert rule["rates"]["after"]["per_week"]["high"] > 0


@pytest.mark.parametrize(
    ("later", "after"),
    [
        (other_mail(1, 5), 0),
        (other_mail(1, 11), 0),
        (other_mail(1, 30) + rows("ignored", [4, 9]), 2),
        (other_mail(1, 99) + rows("ignored", [4]), 1),
    ],
    ids=["under a week", "few expected", "not clearly fewer", "not silent"],
)
def test_too_little_to_tell(story, later, after):
    story.mail_rule()
    assert outcome(story.only(rows("ignored", WEEKLY) + later)) == ("too-early", 7, after)


def test_another_source_does_not_vouch_for_a_rule(story):
    story.mail_rule()
    rule = story.only(rows("ignored", WEEKLY) + remarks("Use uv, not pip.", [90]))
    assert rule["verdict"] == "too-early"


def test_a_priority_rule_is_measured_as_a_share_of_its_items(story):
    story.mail_rule("priority:low")
    before = overrides("low", WEEKLY) + rows("created", [-30, -20, -10])
    rule = story.only(before + rows("created", range(1, 20)) + overrides("low", [5]))
    assert outcome(rule) == ("working", 7, 1)
    # Wilson's interval for 7 of 10, as the tables give it.
    assert rule["rates"]["before"]["share"] == {"value": 0.7, "low": 0.3968, "high": 0.8922}
    assert rule["rates"]["after"]["items"] == 20


def given(priority, days):
    return rows("created", days, after_json=json.dumps({"priority": priority}))


@pytest.mark.parametrize(
    ("action", "later", "verdict"),
    [
        ("priority:low", given("low", range(1, 20)), "working"),
        ("priority:low", given("medium", range(1, 20)), "quiet"),
        ("ignore", rows("created", range(1, 20)), "quiet"),
    ],
    ids=["obeyed", "ranked as before", "still listed"],
)
def test_an_item_that_shows_the_rule_broken_is_no_success(story, action, later, verdict):
    story.mail_rule(action)
    earlier = rows("ignored", WEEKLY) if action == "ignore" else overrides("low", WEEKLY)
    rule = story.only(earlier + later)
    assert outcome(rule) == (verdict, 7, 0)
    broken = ["The agent seems to have broken it on 19 uncorrected items."]
    assert rule["notes"] == ([] if verdict == "working" else broken)


def test_a_few_right_items_show_nothing_where_most_were_right_before(story):
    story.mail_rule("priority:low")
    earlier = overrides("low", [-9, -8, -7]) + rows("created", range(-30, 0))
    assert story.only(earlier + given("low", range(1, 11)))["verdict"] == "too-early"
    assert story.only(earlier + given("low", range(1, 41)))["verdict"] == "working"


@pytest.mark.parametrize("action", ["ignore", "priority:low"])
def test_the_time_between_two_exports_is_neither_quiet_nor_stale(story, action):
    story.mail_rule(action)
    earlier = rows("ignored", WEEKLY) if action == "ignore" else overrides("low", WEEKLY)
    rule = story.only(earlier + other_mail(-40, 0) + other_mail(200, 202))
    assert rule["verdict"] == "too-early"
    assert rule["rates"]["after"]["days"] == 9


def test_an_export_of_corrections_alone_gives_a_pace_and_no_share(story):
    story.mail_rule()
    before = story.only(rows("ignored", range(-71, -1, 7)) + rows("ignored", [-1], "x@y.example"))
    rates = before["rates"]["before"]
    assert rates["share"] is None
    # The exact Poisson interval for 10 events is 4.80 to 18.39.
    assert rates["per_week"] == pytest.approx({"value": 1, "low": 0.480, "high": 1.839}, abs=0.005)


def test_a_bulk_action_is_one_correction(story):
    story.mail_rule()
    assert story.only(rows("ignored", [3] * 5, thread="t1"))["after"] == 1


def test_an_agents_acts_count_neither_for_nor_against(story):
    story.mail_rule()
    acts = [rows(kind, [1, 2, 3], actor="agent") for kind in ("ignored", "completed", "restored")]
    rule = story.only([row for each in acts for row in each])
    assert (rule["after"], rule["against"]) == (0, 0)


@pytest.mark.parametrize(
    ("action", "events", "verdict"),
    [
        ("priority:low", overrides("low", WEEKLY) + other_mail(-40, 90), "stale"),
        ("priority:low", overrides("low", WEEKLY) + other_mail(-40, 30), "too-early"),
        (
            "priority:low",
            overrides("low", WEEKLY) + rows("ignored", range(1, 90, 3), "x@y.example"),
            "quiet",
        ),
        (
            "ignore",
            rows("ignored", WEEKLY) + rows("created", range(1, 30)) + other_mail(0, 99),
            "stale",
        ),
        (
            "ignore",
            rows("ignored", WEEKLY) + rows("created", [1, 2, 3]) + other_mail(0, 99),
            "quiet",
        ),
        ("ignore", rows("ignored", range(-120, -90, 3)) + other_mail(-120, 10), "stale"),
        ("priority:low", other_mail(-40, 100), "stale"),
        ("priority:low", rows("approved", range(0, 100, 9), "", tool="post"), "too-early"),
    ],
    ids=[
        "gone",
        "not for long",
        "the export lists no untouched items",
        "skipped items were listed and ceased",
        "the agent got the rule late",
        "gone before the merge",
        "never seen",
        "calls say nothing about mail",
    ],
)
def test_stale_needs_an_export_that_would_show_the_subject(story, action, events, verdict):
    story.mail_rule(action)
    assert story.only(events)["verdict"] == verdict


def test_a_rule_in_words_is_matched_by_meaning(story, request):
    request.getfixturevalue("models")
    story.rule("uv", "Use uv instead of pip.")
    story.rule("short", "Keep commit subjects short.")
    said = ["Use uv, not pip.", "Please use uv rather than pip.", "Don't use pip, use uv."]
    events = [row for at, text in enumerate(said, 1) for row in remarks(text, [at])]
    report = story.report(events)
    assert [(each["id"], each["after"]) for each in report["rules"]] == [("uv", 3), ("short", 0)]
    assert report["rules"][0]["verdict"] == "recurring"


def test_recorded_corrections_have_no_conversations_and_are_measured_by_the_week(story):
    story.rule("uv", "Use uv, not pip.")
    chat = rows("message", range(1, 40), "", text="Thanks, what is next?")
    rule = story.only(remarks("Use uv, not pip.", WEEKLY) + chat)
    assert outcome(rule) == ("quiet", 7, 0)
    assert rule["rates"]["before"]["per_conversation"] is None


def test_an_edit_rule_counts_only_its_own_edit(story):
    def edits(days, **after):
        call = {"channel": "general", "pin": False}
        sides = {"before_json": json.dumps(call), "after_json": json.dumps(call | after)}
        return rows("edited", days, "", tool="post", **sides)

    earlier = edits([-9, -8, -7, -6], channel="builds")
    story.learn(earlier)
    rule = story.only(earlier + edits([1], channel="builds") + edits([2, 3], pin=True))
    assert (rule["before"], rule["after"]) == (4, 1)


def test_a_projects_rule_is_measured_in_that_project(story):
    story.mail_rule(scope="web")
    events = rows("ignored", [1, 2, 3], project="api") + rows("ignored", [4], project="Web")
    assert story.only(events)["after"] == 1


def test_a_rule_that_no_agent_reads_says_so(story):
    story.mail_rule()
    story.mail_rule("priority:high", "stated", basis="explicit")
    notes = {each["id"]: each["notes"] for each in story.report(other_mail(0, 2))["rules"]}
    assert notes == {"ci": ["No agent reads it: stated overrides it."], "stated": []}


def test_what_keeps_coming_back_is_listed_most_frequent_first_with_its_reasons(story):
    story.mail_rule()
    events = rows("ignored", [1, 2, 3]) + rows("ignored", [1], "once@one.example")
    events += rows("ignored", [1, 2], "two@two.example")
    events += rows("ignored", [1, 2, 3], "ads@shop.example", reason="marketing")
    events += rows("ignored", [4], "ads@shop.example", reason="spam")
    unruled = story.report(events)["unruled"]
    assert [(each["count"], each["status"]) for each in unruled] == [(4, "ready"), (2, "watching")]
    assert unruled[0]["said"] == [{"text": "marketing", "count": 3}, {"text": "spam", "count": 1}]


class TestWhichSide:
    def test_an_export_that_ends_before_the_merge(self, story):
        story.mail_rule()
        rule = story.only(rows("ignored", WEEKLY))
        assert outcome(rule) == ("too-early", 7, 0)
        assert "ends on 2025-04-26" in rule["reason"]

    def test_a_rule_counts_from_its_merge_and_not_from_its_branch(self, story):
        story.repo.git("switch", "-qc", "topic")
        story.mail_rule(merged=-30)
        story.repo.git("switch", "-q", "main")
        story.at(0)
        story.repo.git("merge", "-q", "--no-ff", "-m", "Merge", "topic")
        assert outcome(story.only(rows("ignored", [-9, -8, -7, 1]))) == ("too-early", 3, 1)

    def test_a_fast_forward_counts_from_when_it_was_made(self, story):
        story.repo.git("switch", "-qc", "prefpolicy/rule/ci")
        story.mail_rule(merged=-30)
        story.repo.git("commit", "-q", "--allow-empty", "-m", "Review")
        story.repo.git("switch", "-q", "main")
        story.at(0)
        story.repo.git("merge", "-q", "prefpolicy/rule/ci")
        assert outcome(story.only(rows("ignored", [-9, -8, -7, 1]))) == ("too-early", 3, 1)

    @pytest.mark.parametrize(
        ("edit", "expected"),
        [
            ({"text": "Never make a row for the CI's mail."}, ("too-early", 3, 1)),
            ({"enforced": "true"}, ("too-early", 3, 1)),
            ({"distinct_from": "[other]"}, ("recurring", 0, 4)),
        ],
        ids=["reworded", "enforced", "says the same"],
    )
    def test_a_rule_that_was_mended_counts_from_then(self, story, edit, expected):
        fields = {"text": "Skip CI mail.", "action": "ignore", "match": json.dumps({"sender": CI})}
        story.rule("ci", merged=-30, **fields)
        story.rule("ci", date=day(-30)[:10], **fields | edit)
        assert outcome(story.only(rows("ignored", [-9, -8, -7, 1]))) == expected

    @pytest.mark.parametrize(
        ("action", "act"), [("ignore", "ignored"), ("priority:low", "completed")]
    )
    def test_an_item_that_the_agent_made_before_the_merge_is_not_since(self, story, action, act):
        story.mail_rule(action)
        backlog = rows("created", [-9, -8, -7, -6])
        cleared = [
            row | {"id": f"x{at}", "event_type": act, "actor": "user", "ts": day(at)}
            for at, row in enumerate(backlog, 1)
        ]
        rule = story.only(backlog + cleared + other_mail(0, 10))
        assert (rule["after"], rule["rates"]["after"]["items"]) == (0, 0)
        assert rule["verdict"] not in ("recurring", "working")

    def test_a_back_dated_rule_counts_from_its_date_only_when_asked(self, story):
        story.mail_rule(date=day(-30)[:10])
        events = rows("ignored", [-40, -9, -8, -7])
        rule = story.only(events)
        assert outcome(rule) == ("too-early", 4, 0)
        assert "--rule-dates" in rule["notes"][0]
        assert outcome(story.only(events, "--rule-dates")) == ("recurring", 1, 3)

    def test_silence_since_a_back_dated_ignore_rules_date_is_not_stale(self, story):
        story.mail_rule(date=day(-90)[:10])
        events = rows("ignored", range(-120, -90, 3)) + other_mail(-120, -1)
        rule = story.only(events)
        assert rule["verdict"] == "too-early"
        assert "--rule-dates" in rule["notes"][0]

    def test_accept_is_dated_by_its_own_clock_even_if_the_proposals_ran_ahead(self, story):
        story.at(200)
        story.repo.run("propose", story.export(rows("ignored", [-9, -8, -7])))
        story.at(0)
        story.repo.run("accept", *story.repo.proposals())
        assert outcome(story.only(rows("ignored", [1, 2, 3]))) == ("recurring", 3, 3)

    def test_a_rules_own_evidence_is_never_after_it(self, story):
        events = rows("ignored", range(1, 41))
        story.learn(events)
        assert outcome(story.only(events)) == ("too-early", 40, 0)

    def test_undated_rows_beyond_a_rules_evidence_are_after_it(self, story):
        earlier = rows("ignored", [None] * 30)
        story.learn(earlier)
        assert outcome(story.only(earlier)) == ("too-early", 30, 0)
        rule = story.only(earlier + rows("ignored", [None] * 3))
        assert outcome(rule) == ("recurring", 30, 3)
        assert "3 undated items" in rule["notes"][0]

    def test_undated_rows_say_nothing_about_a_hand_written_rule(self, story):
        story.mail_rule()
        rule = story.only(rows("ignored", [None] * 5) + rows("restored", [None] * 9))
        assert (*outcome(rule), rule["undated"], rule["against"]) == ("too-early", 0, 0, 5, 0)

    def test_undated_rows_that_another_rule_may_count_are_not_after(self, story):
        story.mail_rule(evidence="{corrections: 4}")
        story.mail_rule(
            rule_id="wide", match={"domain": "example.com"}, evidence="{corrections: 3}"
        )
        events = rows("ignored", [None] * 4) + rows("ignored", [None] * 3, "ops@example.com")
        assert [each["after"] for each in story.report(events)["rules"]] == [0, 0]

    @pytest.mark.parametrize(
        ("action", "days", "verdict"),
        [
            ("ignore", 60, "too-early"),
            ("priority:low", 30, "too-early"),
            ("priority:low", 60, "stale"),
        ],
    )
    def test_a_rules_file_stands_in_for_rows_not_at_hand(self, story, action, days, verdict):
        story.mail_rule(action, evidence="{corrections: 9, first: 2025-04-01, last: 2025-04-28}")
        assert outcome(story.only(other_mail(1, days))) == (verdict, 9, 0)

    def test_a_hand_written_rule_with_nothing_about_it(self, story):
        story.mail_rule(basis="explicit")
        rule = story.only(other_mail(-10, 200))
        assert (rule["verdict"], rule["reason"]) == (
            "too-early",
            "Nothing in the evidence is about it.",
        )

    def test_a_hand_written_rule_whose_items_go_uncorrected(self, story):
        story.mail_rule("priority:high", basis="explicit")
        assert outcome(story.only(rows("created", range(1, 20), CI))) == ("working", 0, 0)

    def test_a_placeholder_date_is_no_date(self, story):
        story.mail_rule()
        report = story.report(
            rows("ignored", [1, 2, 3], ts="2999-12-31T00:00:00Z") + other_mail(0, 2)
        )
        assert (report["rules"][0]["after"], report["last"]) == (0, "2025-05-03")
