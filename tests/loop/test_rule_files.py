"""Git must never read "one rule out, a similar one in" as a rename."""

import datetime
import random

from prefpolicy.policy.match import Match
from prefpolicy.policy.rule import Rule, Support
from prefpolicy.policy.rulefile import dump_rule, parse_rule

WORDS = ["the", "user", "ignores", "these", "日本語", "yes", "a: b", "#1", "'quoted'", "x" * 40]


def near_twins(chance, number):
    """Two rules that differ in nothing but their ids, their evidence ids and one character."""
    text = " ".join(chance.choices(WORDS, k=chance.randint(1, 60)))[:290].strip()
    shared = chance.choice(
        [
            {},
            {"key": "writing.never", "value": text},
            {"action": "ignore", "match": Match(subject=text), "topics": ("mail", "no")},
        ]
    )
    cited = chance.choice([0, 3, 50])
    for side in "ab":
        ids = tuple(f"{chance.getrandbits(40):010x}" for _ in range(cited))
        yield Rule(
            id=f"{side}{number}",
            date=datetime.date(2026, 8, 18),
            text=f"{text} {side}",
            evidence=Support(corrections=3, ids=ids) if cited else None,
            **shared,
        )


def test_near_twins_read_back_and_stay_well_under_gits_threshold(repo):
    chance = random.Random(1)
    pairs = [tuple(near_twins(chance, number)) for number in range(150)]
    for side in (0, 1):
        repo.git("rm", "-qr", "--ignore-unmatch", "policy/rules")
        for rule in (pair[side] for pair in pairs):
            source = dump_rule(rule)
            assert parse_rule(rule.id, source, "") == (rule, [])
            repo.write(f"policy/rules/{rule.id}.yaml", source)
        repo.git("add", "policy")
        repo.git("commit", "-qm", "Rules")
    assert repo.git("diff", "-M41%", "-l0", "--diff-filter=R", "--name-status", "HEAD^") == ""
    assert repo.git("diff", "-M5%", "-l0", "--diff-filter=R", "--name-status", "HEAD^") != ""


def test_a_colon_in_a_condition_reads_back():
    rule = Rule(id="r", text="No.", match=Match(tool="Bash", subject="npm run test:unit"))
    assert parse_rule("r", dump_rule(rule), "r.yaml") == (rule, [])
