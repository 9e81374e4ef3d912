"""A team's growing export, and the clones that propose from it."""

import subprocess
import tempfile

from tests.support import agents
from tests.support.llm import answer, study
from tests.support.repo import Repo, write_csv

JOURNAL = "prefpolicy/journal"
PNPM = "Use pnpm for the Hartwell shop."


class Team:
    def __init__(self, repo, forge):
        self.repo = repo
        self.forge = forge
        self.rows = []

    def ignore(self, who, times=3, *, year=2026, **fields):
        """The user ignores more mail from `who`."""
        for _ in range(times):
            number = len(self.rows)
            row = {
                "id": number,
                "ts": f"{year}-01-{number % 28 + 1:02}T09:{number % 60:02}:00Z",
                "event_type": "ignored",
                "actor": "user",
                "item_id": f"item-{number}",
                "sender": f"{who}@{who}.example",
                "subject": f"{who} {'abcdefghij'[number % 10] * 5}",
            }
            self.rows.append(row | fields)

    def restore(self, who):
        """The user takes back the first of those."""
        first = next(row for row in self.rows if row["sender"].startswith(who))
        self.ignore(who, 1, event_type="restored", item_id=first["item_id"])

    def export(self):
        return write_csv(self.repo.path.parent / "audit.csv", self.rows)

    def propose(self, *args, at=None, how="--pr", **options):
        return (at or self.repo).run("propose", how, self.export(), *args, **options)

    def statuses(self, at=None, **options):
        """Propose, and give each sender's status."""
        found = (at or self.repo).json("propose", "--pr", self.export(), **options)["candidates"]
        senders = [each for each in found if "sender" in each["match"]]
        return {each["match"]["sender"].partition("@")[0]: each["status"] for each in senders}

    def first_pull(self):
        """Propose one rule, about mail from ci."""
        self.ignore("ci")
        self.propose()
        [pull] = self.forge.pulls()
        return pull

    def chat(self):
        """Propose one rule from three conversations, in which the agent names a customer."""
        folder = self.repo.path.parent / "logs"
        for day in (1, 2, 3):
            reply = {
                "type": "assistant",
                "message": {"content": "Shipped to 12 Elm Street by npm."},
            }
            said = f"Elm Street was late on day {day}. Hartwell shop: use pnpm {'!' * day}"
            turns = agents.prompt(f"Ship order {day}"), reply, agents.prompt(said)
            records = agents.session(day, *turns, cwd=str(self.repo.path))
            agents.write_lines(folder / f"s{day}.jsonl", records)
        study(self.repo, folder, reply=lambda request: answer(request, {"use pnpm": PNPM}))
        self.repo.run("propose", folder)

    def clone(self, *options):
        folder = tempfile.mkdtemp(dir=self.repo.path.parent)
        self.repo.git("clone", "-q", "--template=", *options, self.forge.bare.path.as_uri(), folder)
        return Repo(folder)

    def proposals(self):
        """The commit of each proposal branch on the remote."""
        branches = self.forge.branches()
        return {name: tip for name, tip in branches.items() if name.startswith("prefpolicy/rule/")}

    def journal(self, path="log.md"):
        return self.forge.bare.git("show", f"{JOURNAL}:{path}")

    def outside(self, api):
        """Every object and ref on the remote, reachable or not, and every request to the forge."""
        everything = ["git", "cat-file", "--batch-all-objects", "--batch"]
        objects = subprocess.check_output(everything, cwd=self.forge.bare.path)
        return "\n".join([objects.decode(errors="replace"), *self.forge.branches(), *api.received])

    def dismissed(self):
        listing = self.forge.bare.git("ls-tree", "--name-only", JOURNAL, "dismissed/")
        return [path.removeprefix("dismissed/").removesuffix(".yaml") for path in listing.split()]


def id_of(pull):
    return pull.branch.removeprefix("prefpolicy/rule/")


def file_of(pull):
    return f"policy/rules/{id_of(pull)}.yaml"
