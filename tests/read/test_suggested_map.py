import json
import os
import shlex

import pytest

from tests.support.feed import as_csv, row


def ticket(number, action="Archived", by="ann.lee", to=""):
    return {
        "Log ID": number,
        "Occurred At": f"2026-08-{number + 10}T09:00:00Z",
        "What": action,
        "Performed By": by,
        "Ticket ID": f"T{number}",
        "From Address": "ci@example.com" if action == "Archived" else "boss@example.org",
        "Summary": f"Build {number} passed",
        "New Value": to,
    }


ROWS = [
    *map(ticket, (1, 2, 3)),
    ticket(4, by="triage-bot"),
    ticket(5, "Received", "system"),
    *(ticket(number, "Priority changed", "Bo O'Neil", "P1") for number in (6, 7, 8)),
]
NESTED = [{"mail": {"from": each.pop("From Address")}} | each for each in map(dict, ROWS)]


@pytest.mark.parametrize(
    "content",
    [as_csv(ROWS), json.dumps({"results": NESTED}), as_csv(ROWS).replace("What", "event_type")],
    ids=["CSV", "nested JSON", "only the values"],
)
def test_one_run_suggests_the_whole_map(cli, feed, no_models, content):
    export = feed.write(content)
    said = cli("scan", export, code=0 if "event_type" in content else 2).stderr
    flags = shlex.split(said[said.index("\n  --map") :].strip().splitlines()[0])
    found = json.loads(cli("scan", export, "--json", *flags).stdout)["candidates"]
    assert sorted((c["match"]["sender"], c["action"], c["count"]) for c in found) == [
        ("boss@example.org", "priority:high", 3),
        ("ci@example.com", "ignore", 3),
    ]


def test_it_goes_by_whole_words_and_is_suggested_again_for_an_unchanged_file(repo, feed):
    acts = ("ticketArchived", "Unblocked", "Credit issued", "Disapproved", "Unresolved")
    rows = [ticket(number, act, "j.abbott") for number, act in enumerate(acts)]
    export = feed.write(as_csv(rows).replace("What", "event_type"))
    os.utime(export, (1_780_000_000, 1_780_000_000))
    for _ in range(2):
        said = repo.run("propose", export).stderr
        assert (
            "' --map ignored=ticketArchived --map rejected=Disapproved --map user=j.abbott" in said
        )


def test_mongodbs_own_id_may_stand_beside_an_id(feed):
    assert len(feed.alone([{"_id": "ObjectId(6b2e)"} | row(1)])) == 1


def test_corrected_is_suggested_as_a_correction(cli, feed, no_models):
    said = {"corrected": "Never promise a delivery date.", "replied": ""}
    rows = [
        {"ticket": f"{action}{number}", "action": action, "comment": text}
        for action, text in said.items()
        for number in (1, 2, 3)
    ]
    export = feed.write(as_csv(rows))
    flags = shlex.split(cli("scan", export, code=2).stderr.strip().splitlines()[-1])
    assert "correction=corrected" in flags
    [found] = json.loads(cli("scan", export, "--json", *flags).stdout)["candidates"]
    assert (found["text"], found["count"]) == (said["corrected"], 3)
