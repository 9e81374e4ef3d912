"""Rules that are merged on a chosen day, and exports around that day."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count

from tests.support.repo import write_csv

MERGE = datetime(2025, 5, 1, 12, tzinfo=UTC)
CI = "ci@example.com"
_ids = count(1)


def day(offset):
    """So many days after the merge."""
    return f"{MERGE + timedelta(days=offset):%Y-%m-%dT%H:%M:%SZ}"


def rows(event_type, days, sender=CI, **fields):
    """A row about a new item on each of `days`. None is a row with no date."""
    return [
        {
            "id": (number := next(_ids)),
            "item_id": f"item-{number}",
            "ts": "" if offset is None else day(offset),
            "event_type": event_type,
            "actor": "agent" if event_type == "created" else "user",
            "sender": sender,
            "subject": f"Message {number}" if sender else "",
            "source": "email" if sender else "chat",
            **fields,
        }
        for offset in days
    ]


def overrides(priority, days, sender=CI, **fields):
    after = json.dumps({"manual_priority": priority})
    return rows("priority_override", days, sender, after_json=after, **fields)


def remarks(text, days, **fields):
    return rows("correction", days, "", text=text, **fields)


def other_mail(first, last, step=2):
    """Items that nobody corrected, which show that the export goes on."""
    return rows("created", range(first, last + 1, step), "friend@example.org")


class Story:
    def __init__(self, repo, monkeypatch):
        self.repo = repo
        self._monkeypatch = monkeypatch

    def at(self, offset):
        self._monkeypatch.setenv("GIT_COMMITTER_DATE", day(offset))

    def rule(self, rule_id, text, *, merged=0, date=None, **fields):
        self.at(merged)
        self.repo.commit_rule(rule_id, text, date or day(merged)[:10], **fields)

    def mail_rule(self, action="ignore", rule_id="ci", match=None, **fields):
        match = match or {"sender": CI}
        text = f"Messages from {' '.join(match.values())}: {action.replace(':', ' ')}."
        fields = {"basis": "observed", "action": action, "match": json.dumps(match), **fields}
        self.rule(rule_id, text, **fields)

    def export(self, events):
        return write_csv(self.repo.path.parent / "audit.csv", events)

    def learn(self, events):
        """Propose from `events` and merge the one proposal. Returns its id."""
        self.at(-3)
        self.repo.run("propose", self.export(events))
        [rule_id] = self.repo.proposals()
        self.at(0)
        self.repo.run("accept", rule_id)
        return rule_id

    def report(self, events, *flags):
        return self.repo.json("report", self.export(events), *flags)

    def only(self, events, *flags):
        [rule] = self.report(events, *flags)["rules"]
        return rule

    def page(self, events):
        path = self.repo.path.parent / "report.html"
        self.repo.run("report", self.export(events), "--html", path)
        return path


def outcome(rule):
    return rule["verdict"], rule["before"], rule["after"]
