"""Which rule a few corrections make."""

import pytest

from tests.learn.mail import EMAIL, STRANGERS, completed, crowd, having, ignored, ready, untouched
from tests.support.exports import corrections

CI = "ci@example.com"
IGNORE = " — the user ignores these; do not create a row for them."


def builds(result, count):
    return [f"Build {number} {result}" for number in range(41, 41 + count)]


@pytest.mark.parametrize("sender", [CI, "Build Bot"])
def test_three_ignores_in_the_six_column_export_make_one_rule(scan, sender):
    row = {"event_type": "ignored", "after_json": '{"status": "ignored", "reason": null}', **EMAIL}
    [only] = scan([row | {"title": title, "sender": sender} for title in builds("passed", 3)])
    assert (only["status"], only["count"], only["match"]) == ("ready", 3, {"sender": sender})
    assert only["text"] == f"Messages from {sender}{IGNORE}"


@pytest.mark.parametrize(
    ("senders", "match"),
    [
        ("a@acme.com b@acme.com c@acme.com", {"domain": "acme.com"}),
        ("a@acme.com a@acme.com B@ACME.com", {"domain": "acme.com"}),
        ("a@acme.com b@acme.com " * 3, {"domain": "acme.com"}),
        ("a@x.acme.co.uk b@y.acme.co.uk c@acme.co.uk", {"domain": "acme.co.uk"}),
        ("a@news.acme.com b@news.acme.com c@news.acme.com", {"domain": "news.acme.com"}),
        ("a@acme.com a@acme.com a@acme.com b@acme.com", {"sender": "a@acme.com"}),
        ("a@gmail.com a@gmail.com a@gmail.com b@gmail.com", {"sender": "a@gmail.com"}),
        ("a@gmail.com b@gmail.com c@gmail.com", None),
        ("a@yahoo.co.jp b@yahoo.co.jp c@yahoo.co.jp", None),
        ("a@one.co.uk b@two.co.uk c@three.co.uk", None),
        ("a@one.xn--55qx5d.cn b@two.xn--55qx5d.cn c@three.xn--55qx5d.cn", None),
        ("a@one.github.io b@two.github.io c@three.github.io", None),
    ],
)
def test_senders_of_one_organisation_make_a_domain(scan, senders, match):
    assert ready(scan(ignored(senders.split()))) == ([match] if match else [])


@pytest.mark.parametrize("names", ["ab", "abcdef"])
def test_a_domain_rule_does_not_hit_a_colleague_who_is_kept(scan, names):
    senders = [f"{name}@acme.com" for name in names]
    rows = ignored(senders * 3) + completed(["boss@acme.com"] * 3)
    assert ready(scan(rows)) == [{"sender": sender} for sender in senders]


def test_a_shared_subject_does_not_take_the_third_correction_of_several_senders(scan):
    rows = ignored(crowd(5), ["Your weekly digest"] * 5) + ignored(crowd(5) * 2)
    assert ready(scan(rows)) == [{"sender": sender} for sender in crowd(5)]


def test_a_kind_does_not_stand_in_for_senders_when_its_other_items_are_kept(scan):
    senders, others = crowd(8), crowd(30)[8:]
    rows = ignored(senders * 3, **EMAIL) + completed(others[:2], **EMAIL)
    rows += completed(others[2:], source="slack", kind="action")
    assert ready(scan(rows)) == [{"sender": sender} for sender in senders]


@pytest.mark.parametrize(
    ("subjects", "pattern", "words"),
    [
        (
            ["[team-list] Lunch", "Re: [team-list] Parking", "Fwd: RE: [Team-List] Keys"],
            "*[team-list]*",
            'with "[team-list]" in the subject',
        ),
        (["[k8s] Lunch", "Parking [k8s]", "[k8s] Keys"], "*[k8s]*", 'with "[k8s]" in the subject'),
        (
            ["[sun-users] Lunch", "[sun-users] Parking", "[sun-users] Keys"],
            "*[sun-users]*",
            'with "[sun-users]" in the subject',
        ),
        (builds("passed", 3), "Build * passed", 'with a subject like "Build * passed"'),
        (
            ["Order #17 shipped", "AW: Order #204 shipped", "Order #9 shipped"],
            "*Order #* shipped",
            'with a subject like "Order #* shipped"',
        ),
        (
            ["Weekly digest Aug 3", "Weekly digest Aug 10, 2026", "Weekly digest 2026-09-01"],
            "Weekly digest *",
            'whose subject starts with "Weekly digest"',
        ),
        (
            ["Accepted: Budget", "Accepted: Hiring plan", "Accepted: Offsite"],
            "Accepted: *",
            'whose subject starts with "Accepted:"',
        ),
        (
            ["Ana shared a folder", "Bo Li shared a folder", "Cy shared a folder"],
            "* shared a folder",
            'whose subject ends with "shared a folder"',
        ),
        (
            ["Declined: Plan for Lisbon", "Declined: Room for us", "Declined: Budget for tools"],
            "Declined: *",
            'whose subject starts with "Declined:"',
        ),
        (
            ["Ana left feedback on Budget", "Bo Li left feedback on it", "Cy left feedback on X"],
            "* left feedback on *",
            'with "left feedback on" in the subject',
        ),
        (["Password expiry"] * 3, "Password expiry", 'with the subject "Password expiry"'),
        (
            ["週次レポート 1", "週次レポート 2", "週次レポート 3"],
            "週次レポート *",
            'whose subject starts with "週次レポート"',
        ),
    ],
)
def test_a_tag_or_a_template_makes_a_rule_across_senders(scan, subjects, pattern, words):
    [only] = scan(ignored(STRANGERS, subjects))
    assert (only["status"], only["match"]) == ("ready", {"subject": pattern})
    assert only["text"] == f"Messages {words}{IGNORE}"


@pytest.mark.parametrize(
    "subjects",
    [
        ["Reply to Ana", "Reply to Bo", "Reply to Cy"],
        ["Approve budget", "Approve leave", "Approve the logo"],
        ["Lunch next week", "Parking next week", "Keys next week"],
        ["[EXTERNAL] Lunch", "[EXTERNAL] Parking", "[EXTERNAL] Keys"],
        ["Item 1", "Item 2", "Item 3"],
        ["Desk move", "Re: Desk move", "Fwd: Re: Desk move"],
    ],
)
def test_common_words_and_one_conversation_are_no_template(scan, subjects):
    assert not ready(scan(ignored(STRANGERS, subjects)))


def test_only_the_ignored_sort_of_a_senders_mail_is_ruled_on(scan):
    rows = ignored([CI] * 4, builds("passed", 4)) + completed([CI] * 4, builds("failed", 4))
    [only] = scan(rows)
    assert (only["status"], only["exceptions"]) == ("ready", 0)
    assert only["text"] == f'Messages from {CI} with a subject like "Build * passed"{IGNORE}'


def test_two_sorts_of_one_senders_mail_can_go_two_ways(scan):
    rows = ignored([CI] * 4, builds("passed", 4)) + ignored(
        [CI] * 3, builds("failed", 3), to="high"
    )
    actions = {each["match"]["subject"]: each["action"] for each in having("ready", scan(rows))}
    assert actions == {"Build * passed": "ignore", "Build * failed": "priority:high"}


def test_corrections_support_one_rule_only(scan):
    found = scan(ignored(["a@acme.com", "b@acme.com"] * 2, [f"[ops] {x}" for x in "wxyz"], **EMAIL))
    assert [(each["match"], each["count"]) for each in found] == [({"domain": "acme.com"}, 4)]


def test_a_kind_is_held_until_broad_when_there_are_only_corrections(scan):
    rows = ignored(STRANGERS, **EMAIL)
    [held] = having("held", scan(rows))
    assert "--broad" in held["reason"]
    [released] = scan(rows, "--broad")
    assert (released["status"], released["id"], released["match"]) == ("ready", held["id"], EMAIL)
    assert released["text"] == f'Email items of kind "action"{IGNORE}'


def test_a_kind_is_ready_when_other_kinds_are_left_alone(scan):
    rows = ignored(crowd(6), source="slack", kind="action") + untouched(crowd(20), **EMAIL)
    assert ready(scan(rows)) == [{"source": "slack", "kind": "action"}]


def test_a_kind_that_is_mostly_kept_is_not_listed(scan):
    found = scan(ignored(STRANGERS, **EMAIL) + completed(crowd(20), **EMAIL), "--broad")
    assert {each["status"] for each in found} == {"watching"}


def test_a_chat_id_is_given_with_its_name(scan):
    [only] = scan(corrections("Dana Lee", sender_key="U024BE7LH", source="slack"))
    assert only["text"].lower() == f"messages from dana lee (u024be7lh){IGNORE}"


def test_the_longest_names_and_subjects_still_make_a_whole_sentence(scan):
    who = {"sender_key": "U" * 400, "to": "medium"}
    senders, long = ["Dana; " * 50] * 4, "very long words " * 10
    rows = ignored(senders, [f"{long}passed {number}" for number in range(4)], **who)
    rows += completed(senders, builds("failed", 4), sender_key=who["sender_key"])
    [only] = having("ready", scan(rows))
    assert set(only["match"]) == {"sender", "subject"}
    assert len(only["text"]) <= 300
    assert only["text"].endswith("rank them medium.")


def scattered():
    """Enough unrelated ignores to make an export long."""
    return ignored(crowd(50) + crowd(15))


def test_a_template_is_not_split_into_its_commonest_variants(scan):
    subjects = [f"Merge branch 'main' into {name}" for name in "abcdefghijklmnopqr"]
    subjects += ["Merge branch 'stable'"] * 10 + ["Merge branch 'docs'", "Merge branch 'ci'"]
    senders = [f"dev@team{number}.example" for number in range(30)]
    assert ready(scan(ignored(senders, subjects) + scattered())) == [{"subject": "Merge branch *"}]


@pytest.mark.parametrize(
    "subjects",
    [
        ["Apply automatic fixes"] * 16,
        [f"[ci] {name}" for name in "abcdefghijklmnop"],
        [f"docs: {name}" for name in "abcdefghijklmnopqr"] + ["Lunch", "Parking", "Keys", "Desk"],
    ],
)
def test_a_subject_that_sets_none_of_a_senders_mail_apart_is_no_condition(scan, subjects):
    assert ready(scan(ignored([CI] * len(subjects), subjects) + scattered())) == [{"sender": CI}]


def test_a_rule_takes_in_a_narrower_one_with_the_same_action(scan):
    staff = [f"{name}@acme.com" for name in "abcdefg"]
    rows = ignored(["ci@acme.com"] * 20 + staff[:4] + crowd(6))
    [only] = having("ready", scan(rows + completed(staff[4:] + crowd(26)[6:])))
    assert (only["match"], only["count"], only["exceptions"]) == ({"domain": "acme.com"}, 24, 3)


def test_a_domain_above_a_shared_provider_is_no_organisation(scan):
    assert not ready(scan(ignored([f"{name}@users.noreply.github.com" for name in "abcd"])))
