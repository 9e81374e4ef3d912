"""An exception that a person names, and that no column can test."""

import json

import pytest

from tests.learn.mail import completed, crowd, having, ignored, ready, untouched
from tests.support.exports import corrections, propose, restored, run_on
from tests.support.hermes import Ledger
from tests.support.repo import write_csv

CI = "ci@example.com"
NAMED = "only show me these if a person is named"
DEADLINE = "review-only unless it names a deadline"
PLAIN = f"Messages from {CI} — the user ignores these; do not create a row for them"


def because(*reasons, **columns):
    rows = corrections(CI, len(reasons), **columns)
    return [row | {"reason": reason} for row, reason in zip(rows, reasons, strict=True)]


def kept(count, month="2026-04", sender=CI):
    return corrections(sender, count, month=month, event_type="completed")


def quoting(*provisos):
    return (
        f"{PLAIN}, subject to the user's proviso: " + " and ".join(f'"{p}"' for p in provisos) + "."
    )


def refunds(event, amounts, reason="", month="2026-03", **arguments):
    rows = corrections(event, len(amounts), month=month, event_type=event, tool="refund")
    return [
        row
        | {"sender": "", "subject": "", "reason": reason}
        | {"before_json": json.dumps({"amount": amount, **arguments})}
        for row, amount in zip(rows, amounts, strict=True)
    ]


def accepted(repo, rows, *options):
    [found] = propose(repo, rows)["proposed"]
    repo.run("accept", found["id"], *options)
    return repo.active()[0]


@pytest.mark.parametrize(
    ("reasons", "quoted"),
    [
        ([NAMED] * 3, [NAMED]),
        (["", "noise", DEADLINE], [DEADLINE]),
        (["skip these but not when it is due"] * 3, ["skip these but not when it is due"]),
        (["these only matter if I'm named"] * 3, ["these only matter if I'm named"]),
        (["only notify me if prod is hit"] * 3, ["only notify me if prod is hit"]),
        (["ignore unless from Dr. Smith. Ta"] * 3, ["ignore unless from Dr. Smith"]),
        (
            ["skip unless urgent, e.g. a big invoice"] * 3,
            ["skip unless urgent, e.g. a big invoice"],
        ),
        ([NAMED, DEADLINE, "skip unless a person is named"], [NAMED, DEADLINE]),
        (
            ["Ann is on leave. Skip, but tell me if it is prod! Ta"] * 3,
            ["Skip, but tell me if it is prod"],
        ),
        (['ignore\nunless it\u200b says "sev 1.5"'] * 3, ["ignore unless it says 'sev 1.5'"]),
        (
            ["blah " * 150 + "skip these unless it is prod"] * 3,
            ["…blah blah skip these unless it is prod"],
        ),
        (["password: hunter2xyz so skip unless it is prod"] * 3, ["… so skip unless it is prod"]),
    ],
)
def test_the_text_quotes_the_sentence_that_has_it(scan, reasons, quoted):
    [only] = scan(because(*reasons))
    assert (only["status"], only["match"], only["text"]) == (
        "ready",
        {"sender": CI},
        quoting(*quoted),
    )


@pytest.mark.parametrize(
    "reason",
    [
        "don't need these, tell me if one fails",
        "noise, but let me know if prod is hit",
        "ignore, but show me the ones about billing",
        "I only want to know if it fails",
        "show nothing unless a person is named",
        "skip these apart from security alerts",
        "I only need to see messages from this sender in my list if they mention me",
    ],
)
def test_a_proviso_in_other_words(scan, reason):
    assert [each["text"] for each in scan(because(*[reason] * 3))] == [quoting(reason)]


@pytest.mark.parametrize(
    "reason",
    [
        "it only says if the build passed",
        "nothing but ads, even when it says urgent",
        "spam, but I don't know if I can unsubscribe",
        "useless but no idea when I subscribed",
        "important for ops but not me personally",
        "junk, annoys me when it comes",
        "don't tell me when a build passes",
        "it is only a bot",
        "read-only, see if I care",
        "exceptionally dull",
        "junk but I don't care about it",
        "I only skimmed it, not sure if it matters",
        "nothing except ads",
    ],
)
def test_other_reasons_stay_out_of_the_text_and_excuse_nothing(scan, reason):
    [only] = scan(because(*[reason] * 3) + kept(12))
    assert (only["status"], only["text"]) == ("held", f"{PLAIN}.")


@pytest.mark.parametrize(
    "reasons",
    [
        ["skip unless it is about " + ", ".join(f"plant {n}" for n in range(40))] * 3,
        [f"skip these unless the mail is about plant {n}" for n in range(9)],
    ],
)
def test_the_reviewer_hears_of_what_does_not_fit(scan, reasons):
    [only] = scan(because(*reasons))
    assert only["status"] == "ready" and "plant 0" in only["text"] and len(only["text"]) <= 300
    assert "than fit" in only["warnings"][0]


def test_a_secret_in_it_holds_the_rule(scan):
    [only] = scan(because(*["skip unless it has password: hunter2xyz"] * 3))
    assert only["status"] == "held" and "hunter2xyz" not in only["text"]


@pytest.mark.parametrize(
    ("others", "count"),
    [
        (kept(3, "2026-02"), 3),
        (kept(20), 20),
        (restored(corrections(CI, 4, start=10)), 4),
        (corrections(CI, 5, to="high", start=9, ts="2026-03-02T12:00:00Z"), 5),
        (untouched([CI] * 20), 0),
    ],
)
def test_what_it_may_explain_is_counted_and_holds_nothing_back(repo, others, count):
    rows = because(*[NAMED] * 3) + others
    for _ in range(2):
        [only] = propose(repo, rows)["proposed"]
        assert (only["text"], only["exceptions"]) == (quoting(NAMED), count)
    assert repo.proposals() == [only["id"]]


def test_one_proviso_excuses_exceptions_but_does_not_make_a_habit(scan):
    rows = because("", DEADLINE, "") + untouched(crowd(40))
    assert ready(scan(rows + kept(4))) == [{"sender": CI}]
    assert ready(scan(rows + kept(25))) == []


def test_it_excuses_no_other_senders_mail(scan):
    rows = ignored([f"{name}@acme.com" for name in "abc"], reason=NAMED)
    assert ready(scan(rows + completed([f"{name}@acme.com" for name in "defghi"]))) == []


def test_a_narrower_rule_comes_first(scan):
    digests = ignored([CI] * 4, [f"Weekly digest {n}" for n in range(4)], reason=NAMED)
    [only] = having("ready", scan(digests + kept(12) + untouched(crowd(40))))
    assert "digest" in only["match"]["subject"] and NAMED in only["text"]


def test_a_word_in_the_subject_tests_only_part_of_it(scan):
    [only] = scan(because(*[DEADLINE] * 3) + completed([CI], ["Deadline moved"]))
    assert "unless" in only["match"] and DEADLINE in only["text"]


def test_a_priority_keeps_it(scan):
    [only] = scan(because(*[DEADLINE] * 3, to="low") + kept(6))
    assert (only["status"], only["action"]) == ("ready", "priority:low")
    assert DEADLINE in only["text"]


def test_a_ledger_gives_it(repo, tmp_path):
    ledger, reason = Ledger(), "ignore these unless a human is named in the body"
    for subject in ("Nightly ran", "Cache warmed", "Docs built"):
        ledger.ignore(ledger.mail(CI, subject), reason)
    for subject in ("Lint is clean", "Tag pushed", "Coverage rose", "Image stored"):
        ledger.restore(ledger.ignore(ledger.mail(CI, subject)))
    [only] = repo.json("propose", ledger.save(tmp_path / "state.db"))["candidates"]
    repo.run("accept", only["id"])
    assert quoting(reason) in " ".join(repo.run("render").stdout.split())


@pytest.mark.parametrize(
    "reason",
    [
        "Never refund more than 500 unless a manager agreed",
        "over 500 is only ok if a manager agreed",
    ],
)
def test_a_limit_keeps_it_whatever_was_approved_later(repo, reason):
    rows = refunds("rejected", [700, 900, 1200], reason)
    rows += refunds("approved", [40, 90, 200, 600, 800, 950, 1000, 1100], month="2026-04")
    for _ in range(2):
        [only] = propose(repo, rows)["proposed"]
        assert (only["match"]["where"], only["exceptions"]) == ({"amount": {"above": 500}}, 5)
        assert only["text"].count("a manager agreed") == 1
    assert "manager agreed" in repo.run("graduate", only["id"], "--ask", code=1).output


def test_a_limit_that_says_it_all_can_be_enforced(repo):
    rows = refunds("rejected", [700, 900, 1200], "only if it is under 500")
    repo.run("graduate", accepted(repo, rows + refunds("approved", [40, 90, 200])))


def test_it_blames_no_value_that_the_calls_happen_to_share(scan):
    rows = refunds("rejected", [10, 30, 50], "only if a manager agreed", currency="USD")
    rows += refunds("approved", range(5, 60, 2), currency="USD")
    rows += refunds("approved", range(6, 26, 2), currency="EUR", month="2026-05")
    assert not any(ready(scan(rows)))


@pytest.mark.parametrize("is_active", [False, True])
def test_one_that_comes_later_is_added(repo, is_active):
    [old] = propose(repo, because("", "", ""))["proposed"]
    if is_active:
        repo.run("accept", old["id"])
    rows = because("", "", "", NAMED) + kept(6)
    for _ in range(2):
        [new] = propose(repo, rows)["proposed"]
        assert repo.proposals() == [new["id"]] and (new["id"] == old["id"]) != is_active
    repo.run("accept", new["id"])
    assert [each["text"] for each in repo.json("show")["rules"]] == [quoting(NAMED)]
    assert "proposed" not in propose(repo, rows)
    [newer] = propose(repo, because("", "", "", NAMED, DEADLINE))["proposed"]
    assert newer["text"] == quoting(NAMED, DEADLINE)


def test_one_that_the_reviewer_took_out_stays_out(repo):
    rows = because(*[NAMED] * 3)
    name = accepted(repo, rows, "--text", f"{PLAIN}.")
    assert "proposed" not in propose(repo, rows)
    repo.run("graduate", name)


def test_its_words_in_another_form_cost_the_action(repo):
    accepted(
        repo, because(*[NAMED] * 3), "--text", f"Ignore {CI}; show me these if a person is named."
    )
    assert repo.json("show")["rules"][0]["action"] is None


@pytest.mark.parametrize("options", [(), ("--text", f"Ignore {CI} unless a person is named.")])
def test_no_program_acts_on_the_rule(repo, options):
    name = accepted(repo, because(*[NAMED] * 3), *options)
    assert "a person is named" in repo.run("graduate", name, code=1).output
    [row] = run_on(repo, "match", kept(1))["rows"]
    assert (row["rule"], row["action"]) == (name, None) and "a person is named" in row["proviso"]


@pytest.mark.parametrize(
    ("text", "match", "code"),
    [
        ("Skip CI unless a human is named.", f"{{sender: {CI}}}", 1),
        ("Skip CI unless it failed.", f'{{sender: {CI}, unless: {{subject: "*FAIL*"}}}}', 0),
        (
            "Skip CI unless it failed or names me.",
            f'{{sender: {CI}, unless: {{subject: "*FAIL*"}}}}',
            1,
        ),
        ("Skip build reports unless the build failed.", '{subject: "Nightly build report *"}', 1),
        ('Skip "Open except Sunday" mail.', '{subject: "*Open except Sunday*"}', 0),
    ],
)
def test_a_persons_own_text_has_one_if_the_match_lacks_it(repo, text, match, code):
    repo.commit_rule("ci", text, action="ignore", match=match)
    repo.run("graduate", "ci", code=code)


def test_a_wider_filter_leaves_its_mail_alone(repo):
    repo.commit_rule("ci", quoting(NAMED), action="ignore", match=f"{{sender: {CI}}}")
    repo.commit_rule(
        "all", "Skip it.", action="ignore", match="{domain: example.com}", enforced="true"
    )
    assert f'not address :is "from" "{CI}"' in repo.run("render", "--format", "sieve").stdout


@pytest.mark.parametrize("reason", [NAMED, ""])
def test_items_kept_under_it_retire_nothing(repo, reason):
    rows = because(*[reason] * 3)
    accepted(repo, rows)
    propose(repo, rows + kept(8, "2099-01") + corrections(CI, 3, to="high", month="2099-02"))
    assert bool(repo.proposals()) == (not reason)


def test_eval_asks_nothing_that_turns_on_it(repo, tmp_path):
    rows = because(*[NAMED] * 3) + kept(4)
    [only] = propose(repo, rows)["proposed"]
    export = write_csv(tmp_path / "all.csv", rows)
    cases = repo.run("eval", only["id"], "--print-cases", "--evidence", export).stdout
    assert (cases.count("role:"), cases.count("role: evidence")) == (3, 3)


def test_report_counts_what_was_kept_under_it_and_finds_no_contradiction(repo):
    rows = because(*[NAMED] * 3)
    accepted(repo, rows)
    [rule] = run_on(repo, "report", rows + kept(8, "2099-01"))["rules"]
    assert rule["verdict"] != "contradicted" and rule["against"] == 8
