import itertools
import random

import pytest

from prefpolicy.learn.matches.candidates import learn_calls
from prefpolicy.policy.rule import MAX_TEXT
from prefpolicy.store.item import Evidence, Item

NUMBERS = itertools.count()


def item(outcome, before=None, after=None, tool="pay", **fields):
    return Item(f"{next(NUMBERS):010x}", outcome, tool=tool, before=before, after=after, **fields)


def mine(*items):
    kept = [each for each in items if each.outcome == "kept"]
    return learn_calls(Evidence([each for each in items if each.outcome != "kept"], kept), [])


def only(*items):
    [candidate] = mine(*items)
    return candidate


def mails(outcome, to, count=3, **fields):
    return [
        item(
            outcome, {"to": to, "from": "bot", "title": f"n{next(NUMBERS)}"}, tool="send", **fields
        )
        for _ in range(count)
    ]


def edits(before, after, count=3):
    return [item("edit", before | {"n": n}, after | {"n": n}) for n in range(count)]


def commands(*lines, text=""):
    return [item("reject", {"command": c}, tool="Bash", subject=c, text=text) for c in lines]


def test_the_rule_names_the_argument_that_approvals_lack():
    found = only(*mails("reject", "all@example.com"), *mails("kept", "ann@example.com", 9))
    assert found.rule.match.as_dict() == {"tool": "send", "arguments": {"to": "all@example.com"}}
    assert found.rule.text == (
        "Do not call `send` with `to` set to all@example.com; people keep rejecting it."
    )
    assert (found.status, found.exceptions, found.rule.basis) == ("ready", 0, "observed")


def test_a_rule_keeps_its_id_as_evidence_grows():
    few, more = mails("reject", "all@example.com"), mails("reject", "all@example.com")
    approved = mails("kept", "ann@example.com")
    assert only(*few).rule.id == only(*few, *more, *approved).rule.id


def test_two_are_watched_and_one_unit_counts_once():
    assert only(*mails("reject", "a", 2)).status == "watching"
    assert mine(*mails("reject", "a", 5, unit="one conversation")) == []


def test_approvals_of_the_same_call_hold_the_rule():
    same = {"to": "a"}
    found = only(*[item("reject", same) for _ in range(3)], item("kept", same, weight=9))
    assert (found.status, found.reason) == ("held", "only 3 of 12 were rejected")


def test_values_that_are_rejected_only_together():
    rejected = [item("reject", {"env": "prod", "force": True, "n": n}) for n in range(3)]
    approved = [
        item("kept", {"env": env, "force": force}, weight=4)
        for env, force in [("prod", False), ("test", True)]
    ]
    found = only(*rejected, *approved)
    assert found.rule.match.as_dict()["arguments"] == {"env": "prod", "force": True}


def test_approvals_in_another_project_are_no_exceptions():
    found = only(*mails("reject", "a", project="shop"), *mails("kept", "a", 9, project="blog"))
    assert (found.status, found.rule.scope) == ("ready", "shop")


@pytest.mark.parametrize(
    ("reasons", "approvals", "status"),
    [
        (["", "", ""], 0, "ready"),
        (["no", "I said no!", "Too risky"], 0, "ready"),
        (["not now", "not now", "later"], 0, "held"),
        (["Never delete users", "We do not delete users", "Deactivate instead"], 0, "ready"),
        (["Wrong account", "Too early", "A duplicate"], 0, "held"),
        (["", "", ""], 2, "held"),
    ],
)
def test_a_whole_tool_only_when_that_is_what_people_reject(reasons, approvals, status):
    rejected = [item("reject", {"id": n}, tool="delete_user", text=reasons[n]) for n in range(3)]
    approved = [item("kept", {"id": 9}, tool="delete_user") for _ in range(approvals)]
    found = only(*rejected, *approved)
    assert (found.rule.match.as_dict(), found.status) == ({"tool": "delete_user"}, status)


def test_a_value_that_calls_merely_share_is_not_blamed():
    reason = "Anything over 500 needs a manager"
    found = only(*[item("reject", {"currency": "USD", "n": n}, text=reason) for n in range(3)])
    assert (found.status, found.rule.match.arguments) == ("held", "")


def test_commands_share_their_longest_prefix_and_keep_the_reason():
    found = only(*commands("npm install a", "npm install b", "npm install -D c", text="use pnpm"))
    assert found.rule.match.as_dict() == {"tool": "Bash", "subject": "npm install *"}
    assert found.rule.text.startswith("Do not run commands that start with `npm install`")
    assert "use pnpm" in found.rule.text


@pytest.mark.parametrize("approvals", [0, 8])
def test_a_flag_is_found_wherever_it_stands(approvals):
    lines = [f"git push origin {name} --force" for name in "abc"] + ["git push --force origin d"]
    allowed = commands(*(f"git push origin b{n}" for n in range(approvals)))
    found = only(*commands(*lines), *(call._replace(outcome="kept") for call in allowed))
    assert (found.status, found.count) == ("ready", 4)
    assert found.rule.text == "Do not run `git push` with `--force`; people keep rejecting it."


@pytest.mark.parametrize(
    ("rejected", "harmless"),
    [
        ("kubectl delete -f {}", "kubectl apply -f a"),
        ("kubectl delete pod {} -n live", "kubectl get pod a -n live"),
        ("aws s3 rm {} --recursive", "aws s3 ls a --recursive"),
        ("sudo rm -rf {}", "sudo cp -rf a b"),
        ("git -C {} push --force", "git -C a push"),
        ("python -m pytest {} --snapshot-update", "python -m pytest a"),
    ],
)
def test_a_rule_about_a_flag_keeps_the_subcommand(rejected, harmless):
    found = only(*commands(*map(rejected.format, "abc")))
    assert found.status == "ready" and not found.rule.match.applies_to(*commands(harmless))


def test_an_objection_to_the_message_does_not_forbid_committing():
    lines = [f"git commit -m {word}" for word in "abc"]
    assert mine(*commands(*lines, text="no emoji in commit messages")) == []
    assert mine(*commands("git push", "git stash", "git rebase")) == []


def test_paths_share_a_folder():
    paths = ["vendor/a.go", "vendor/x/b.go", "vendor/c.go"]
    found = only(
        *[item("reject", tool="Edit", subject=p, text="don't touch vendor") for p in paths]
    )
    assert found.rule.match.as_dict() == {"tool": "Edit", "subject": "vendor/*"}


def test_rows_without_a_tool():
    by_sender = [item("reject", tool="", sender="a@example.com", kind="reply") for _ in range(3)]
    assert only(*by_sender).rule.match.as_dict() == {"sender": "a@example.com"}
    by_shape = [item("reject", tool="", subject=f"Pay invoice {n}") for n in range(3)]
    assert only(*by_shape).rule.match.as_dict() == {"subject": "Pay invoice *"}
    assert only(*[item("reject", tool="", kind="reply") for _ in range(3)]).status == "held"
    assert mine(*[item("reject", tool="", text="no") for _ in range(3)]) == []


@pytest.mark.parametrize(
    ("before", "after", "phrase"),
    [
        ({"currency": "USD"}, {"currency": "EUR"}, "change `currency` from USD to EUR"),
        ({}, {"dry_run": True}, "set `dry_run` to true"),
        ({"bcc": "a"}, {}, "leave out `bcc`"),
        ({"a": {"b": 1, "c": 1}}, {"a": {"b": 2, "c": 1}}, "change `a.b` from 1 to 2"),
        ({"cc": ["a"]}, {"cc": ["a", "legal"]}, "include legal in `cc`"),
        ({"cc": ["a", "all"]}, {"cc": ["a"]}, "leave all out of `cc`"),
        ({"rows": [{"vat": 0}]}, {"rows": [{"vat": 19}]}, "change `rows.*.vat` from 0 to 19"),
        ({"a": 1, "b": 1}, {"a": 2}, "leave out `b`"),
    ],
)
def test_the_same_change_three_times(before, after, phrase):
    found = only(*edits(before, after))
    assert (found.status, found.rule.action) == ("ready", "edit")
    assert phrase in found.rule.text


def test_changes_with_only_a_part_in_common():
    to_euro = [item("edit", {"unit": old}, {"unit": "EUR"}) for old in ("USD", "GBP", "CHF")]
    assert "set `unit` to EUR" in only(*to_euro).rule.text
    swaps = [item("edit", {"run": f"npm add {n}"}, {"run": f"pnpm add {n}"}) for n in range(3)]
    assert "write pnpm instead of npm in `run`" in only(*swaps).rule.text
    assert mine(*[item("edit", {"amount": n}, {"amount": n + 7}) for n in range(3)]) == []


def test_only_calls_that_the_change_would_alter_are_exceptions():
    changed = edits({"unit": "USD"}, {"unit": "EUR"})
    assert only(*changed, item("kept", {"unit": "EUR"}, weight=9)).exceptions == 0
    assert only(*changed, item("kept", {"unit": "USD"}, weight=9)).status == "held"
    rivals = mine(*changed, *edits({"unit": "USD"}, {"unit": "GBP"}))
    assert [each.status for each in rivals] == ["held", "held"]


@pytest.mark.parametrize("url", ["db://a:[REDACTED]@h/x", "db://a:FAKEpw123@h/x"])
def test_no_rule_is_about_a_secret(url):
    assert mine(*edits({"url": "db://h/x"}, {"url": url})) == []
    found = only(*[item("reject", {"url": url}, text=f"not {url}") for _ in range(3)])
    assert "db://" not in repr(found.rule)


def test_any_calls_give_short_unique_rules_that_share_no_evidence():
    chance = random.Random(4)
    values = [1, 1.0, True, None, "", "a", "a\nb", "`", "*", "x" * 110, "y" * 400, [1], {"k": [{}]}]

    def call():
        return {name: chance.choice(values) for name in chance.sample(["a", "b", "c" * 100], 2)}

    for _ in range(60):
        outcomes = chance.choices(["reject", "edit", "kept"], k=40)
        found = mine(*[item(outcome, call(), call()) for outcome in outcomes])
        ids = [each.id for candidate in found for each in candidate.support]
        assert len(set(ids)) == len(ids)
        assert len({candidate.rule.id for candidate in found}) == len(found)
        for candidate in found:
            assert len(candidate.rule.text) <= MAX_TEXT
            assert candidate.rule.text.isprintable()
            assert all(map(candidate.rule.match.applies_to, candidate.support))


def decided(rejected, approved, call):
    sides = (("reject", rejected), ("kept", approved))
    return [
        item(outcome, call(each) | {"id": next(NUMBERS)})
        for outcome, side in sides
        for each in side
    ]


INSIDE = ["a@example.com", "Bo <b@eu.example.com>", ["c@example.com"], "d@Example.com"]


@pytest.mark.parametrize(
    ("rejected", "approved", "test", "words"),
    [
        ([900, 1200, 700], [40, 120, 300], {"above": 500}, "above 500"),
        ([1, 2.5, 3], [20, 35, 50, 80, 99], {"below": 10}, "below 10"),
        (
            ["a@x.org", "b@y.org", ["a@example.com", "c@z.org"]],
            INSIDE,
            {"outside": "example.com"},
            "outside the domain example.com",
        ),
        (["a@x.org", "b@x.org", "c@eu.x.org"], INSIDE, {"domain": "x.org"}, "at the domain x.org"),
        (["gold"] * 3, ["free", "trial", "free"], {"is": "gold"}, "set to gold"),
    ],
)
def test_a_bound_a_domain_or_a_nested_value(rejected, approved, test, words):
    found = only(*decided(rejected, approved, lambda value: {"order": {"x": value, "unit": "EUR"}}))
    assert (found.status, found.exceptions) == ("ready", 0)
    assert found.rule.match.as_dict() == {"tool": "pay", "where": {"order.x": test}}
    assert found.rule.text.startswith(f"Do not call `pay` with `order.x` {words};")


@pytest.mark.parametrize("approved", [[40, 300], [40, 800, 1000, 300, 2000]])
def test_no_bound_that_could_be_chance(approved):
    assert only(*decided([900, 1200, 700], approved, lambda n: {"amount": n})).status == "held"


def test_a_bound_keeps_its_id_as_it_moves():
    calls = decided([900, 1200, 700], [40, 120, 300], lambda n: {"amount": n})
    first, later = only(*calls).rule, only(*calls, item("kept", {"amount": 640})).rule
    assert (first.id, later.match.where[0].value) == (later.id, 650)


def test_amounts_that_are_cut_to_one_limit():
    cut = [item("edit", {"amount": n}, {"amount": 500}) for n in (900, 650, 1200, 700)]
    found = only(*cut, *[item("kept", {"amount": n}) for n in (40, 120, 300, 480, 500)])
    assert (found.status, found.exceptions) == ("ready", 0)
    assert "keep `amount` at most 500" in found.rule.text
    assert found.rule.match.as_dict()["where"] == {"amount": {"above": 500}}
    assert only(*cut, item("kept", {"amount": 800}, weight=4)).status == "held"


@pytest.mark.parametrize("name", ["createdAt", "invoiceNumber", "orderID", "amount"])
def test_a_number_that_names_a_thing_or_a_moment_gets_no_bound(name):
    found = mine(*(item("reject" if n > 6 else "kept", {name: n}) for n in range(12)))
    assert any(each.rule.match.where for each in found) == (name == "amount")


def in_month(month, calls, days=None):
    return [
        c._replace(ts=f"2026-{month:02}-{days or n:02}T09:00:00Z") for n, c in enumerate(calls, 1)
    ]


def test_a_change_of_mind_about_a_call_outdates_what_came_before():
    others = in_month(6, mails("kept", "ann@example.com", 9))
    no, yes = mails("reject", "all@example.com", 6), mails("kept", "all@example.com", 7)
    relaxed = only(*in_month(3, no), *in_month(11, yes[:5]), *others)
    assert (relaxed.status, relaxed.reason) == ("held", "outdated: approved since 2026-11-01")
    tightened = only(*in_month(3, yes), *in_month(11, no[:4]), *others)
    assert (tightened.status, tightened.count, tightened.exceptions) == ("ready", 4, 7)
    assert only(*in_month(3, yes), *in_month(11, no[:4], days=2), *others).status == "held"
