"""Rows for small flat exports."""

import hashlib
import json

from tests.support.repo import write_csv


def corrections(sender, count=3, *, to=None, start=1, month="2026-03", **columns):
    """A person ignores `count` of a sender's messages or, with `to`, changes their priority."""
    return [
        {
            "id": f"{sender}-{month}-{number}",
            "ts": f"{month}-{number:02}T09:00:00Z",
            "event_type": "priority_override" if to else "ignored",
            "actor": "user",
            "item_id": f"{sender}-{month}-{number}",
            "sender": sender,
            "subject": _unrelated_word(sender, month, number),
            "after_json": json.dumps({"priority": to}) if to else "",
            **columns,
        }
        for number in range(start, start + count)
    ]


def restored(rows):
    """The person takes back these ignores."""
    later = {"event_type": "restored"}
    return [
        row | later | {"id": f"{row['id']}-r", "ts": row["ts"].replace("T09", "T18")}
        for row in rows
    ]


def _unrelated_word(*seed):
    return "".join(chr(97 + byte % 26) for byte in hashlib.sha256(repr(seed).encode()).digest()[:9])


def run_on(repo, command, rows, *args, **options):
    """The command's JSON, given an export of `rows` that lies outside the repository."""
    export = write_csv(repo.path.parent / "export.csv", rows)
    return repo.json(command, export, *args, **options)


def propose(repo, rows, *args, **options):
    """The candidates by status, each status a list."""
    by_status = {}
    for each in run_on(repo, "propose", rows, *args, **options)["candidates"]:
        by_status.setdefault(each["status"], []).append(each)
    return by_status


def propose_one(repo, sender="ci@example.com", **options):
    """Open a proposal about `sender`, and return its id."""
    found = propose(repo, corrections(sender, **options))["proposed"]
    return next(each["id"] for each in found if each["match"] == {"sender": sender})


def fill(repo, count, basis="observed", **fields):
    """Commit `count` rules at once, old-00 being the oldest."""
    for number in range(count):
        lines = {
            "date": f"2025-01-{number + 1:02}",
            "text": f"File note {_unrelated_word(number)} under {_unrelated_word(-number - 1)}.",
            "basis": basis,
            **fields,
        }
        text = "".join(f"{name}: {value}\n" for name, value in lines.items())
        repo.write(f"policy/rules/old-{number:02}.yaml", text)
    repo.git("add", "policy")
    repo.git("commit", "-q", "-m", "Add older rules")
