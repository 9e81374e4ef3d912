"""Small programs that stand in for an agent or a judge, and a history to try them on."""

import json
import shlex
import sys
from textwrap import dedent

from tests.support.exports import corrections, propose

PRELUDE = """\
import json, sys
request = json.load(sys.stdin)
policy, case = request.get("policy"), request["case"]
with open(sys.argv[0] + ".log", "a") as log:
    log.write(json.dumps(request) + "\\n")
def reply(**fields):
    print(json.dumps(fields))
"""
#: Ignores a sender whom the policy names.
OBEDIENT = 'reply(action="ignore" if case["sender"] in policy else "priority:medium")'


class Scripts:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def command(self, body=OBEDIENT, name="agent"):
        path = self.folder / name
        path.write_text(PRELUDE + dedent(body), encoding="utf-8")
        path.with_suffix(".log").write_text("")
        return shlex.join([sys.executable, "-IS", str(path)])

    def requests(self, name="agent"):
        return list(map(json.loads, (self.folder / f"{name}.log").read_text().splitlines()))

    def cases(self, *cases):
        path = self.folder / "cases.json"
        path.write_text(json.dumps(cases))
        return path


def kept(sender, count=1, **columns):
    return corrections(sender, count, **{"start": 21, "event_type": "completed"} | columns)


def proposed(repo, rows):
    """The id of the one proposal that `rows` lead to."""
    [candidate] = propose(repo, rows)["proposed"]
    return candidate["id"]


def results(document):
    """Each case's role and result, sorted."""
    return sorted((case["role"], case["result"]) for case in document["cases"])
