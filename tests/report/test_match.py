import csv
import io
import json
import random

from prefpolicy.measure.matcher import Matcher
from prefpolicy.policy.match import Match
from prefpolicy.policy.rule import Rule
from prefpolicy.store.event import Event
from tests.report.story import CI, rows


def winners(story, events, *flags):
    return [row["rule"] for row in story.repo.json("match", story.export(events), *flags)["rows"]]


def test_the_narrower_rule_wins_though_it_is_older(story):
    story.mail_rule("priority:high", "failed", {"sender": CI, "subject": "* failed"}, merged=-9)
    story.mail_rule("priority:low", merged=-5)
    story.mail_rule("ignore", "domain", {"domain": "example.com"})
    events = rows("created", [1], subject="Build 7 FAILED") + rows("created", [1])
    events += rows("created", [1], "a@mail.example.com") + rows("created", [1], "a@notexample.com")
    found = story.repo.json("match", story.export(events))["rows"]
    assert [(row["rule"], row["action"], row["also"]) for row in found] == [
        ("failed", "priority:high", ["ci", "domain"]),
        ("ci", "priority:low", ["domain"]),
        ("domain", "ignore", []),
        (None, None, []),
    ]
    assert (found[0]["row"], found[0]["id"]) == ("audit.csv:2", str(events[0]["id"]))


def test_a_stated_rule_beats_a_narrower_learned_one(story):
    story.mail_rule()
    story.mail_rule("priority:high", "stated", {"domain": "example.com"}, basis="explicit")
    assert winners(story, rows("created", [1])) == ["stated"]


def test_a_projects_rule_applies_to_its_rows_alone(story):
    story.mail_rule()
    story.mail_rule("priority:high", "web", scope="web")
    events = [row for name in ("Web", "api", "") for row in rows("created", [1], project=name)]
    assert winners(story, events) == ["web", "ci", "ci"]
    assert winners(story, events, "--project", "web") == ["web", "ci", "web"]


def test_only_merged_rules_apply(story):
    export = story.export(rows("ignored", [1, 2, 3]))
    story.repo.run("propose", export)
    result = story.repo.run("match", export, "--json", "--matched")
    assert json.loads(result.stdout) == {"rows": []}
    assert "No active rule" in result.stderr


def test_rows_need_not_be_audit_events(story):
    story.mail_rule()
    story.rule(
        "all", "Do not mail all.", action="reject", match="{tool: send, arguments: {to: all}}"
    )
    calls = [{"tool": "send", "before_json": json.dumps({"to": to})} for to in ("all", "bo")]
    assert winners(story, [{"sender": f"Bot <{CI}>"}, *calls]) == ["ci", "all", None]
    result = story.repo.run("match", "-", "--format", "jsonl", stdin=json.dumps({"sender": CI}))
    assert (json.loads(result.stdout)["action"], result.stderr) == ("ignore", "")


def test_csv_and_the_table(story):
    story.mail_rule()
    export = story.export(
        rows("created", [1], subject='=1+1, "x"') + rows("created", [1], "a@b.example")
    )
    text = story.repo.run("match", export, "--format", "csv").stdout
    first, second = csv.DictReader(io.StringIO(text))
    assert (first["action"], first["subject"], second["rule"]) == ("ignore", '\'=1+1, "x"', "")
    _, line = story.repo.run("match", export, "--matched").stdout.splitlines()
    assert line.split()[1:4] == ["ignore", "ci", CI]


def test_a_missing_file_prints_no_half_document(story):
    assert story.repo.run("match", "missing.csv", "--json", code=2).stdout == ""


def test_the_matcher_agrees_with_each_rules_own_conditions():
    pick = random.Random(6).choice
    values = {"sender": ["a@x.example", "B@m.x.example"], "subject": ["one", "One two"]}
    values |= {"source": ["email", "slack"], "kind": ["action", "reply"], "tool": ["send", "post"]}
    conditions = values | {"domain": ["x.example", "m.x.example"], "subject": ["one", "* two"]}
    rules = [
        Rule(id=str(n), match=Match(**{k: pick([*v, *[""] * 4]) for k, v in conditions.items()}))
        for n in range(60)
    ]
    matcher = Matcher(lambda _: rules)
    for _ in range(300):
        row = Event("seen", **{name: pick([*each, ""]) for name, each in values.items()})
        expected = {rule.id for rule in rules if rule.match.applies_to(row)}
        assert {rule.id for rule in matcher.applying(row)} == expected
