"""Random sequences of commands on real repositories, held to the ten invariants.

The numbers in the comments are those of docs/architecture.md.
"""

import re
import shutil
from collections import Counter
from itertools import count

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from prefpolicy.outputs.formats.escaping import escape
from tests.support.exports import corrections, fill
from tests.support.repo import Repo, write_csv

SENDERS = [f"bot@host{number}.example" for number in range(9)]
MERGES = ("accept", "merge", "no-ff", "squash", "cherry-pick")
#: Hypothesis begins with its simplest choices, and there is time for only a few sequences. So each
#: choice is a number of places to skip in a list, and skipping none already visits every case.
SKIP = st.integers(0, 6)
HANDWRITTEN = "# Notes\n\n- Ask before a release.\n"
OUTPUTS = ("AGENTS.md", ".github/copilot-instructions.md")
MOVES = """
    promote promote revert propose dismiss promote propose promote revert
    promote propose forget promote dismiss propose revert promote propose
""".split()  # noqa: SIM905


class Loop(RuleBasedStateMachine):
    """A repository near its cap, beside a plain account of what should be in it."""

    def __init__(self, repo, outputs):
        super().__init__()
        self.repo, self.places = repo, Counter()
        #: The committed outputs, which must always show the rules.
        self.outputs = outputs
        self.counts = dict.fromkeys(SENDERS, 0)
        self.refused, self.promotions, self.runs = set(), [], 0
        #: Whether a revert has brought back an evicted rule, which alone can pass the cap.
        self.may_overflow = False

    def files(self):
        return {path.stem for path in (self.repo.path / "policy/rules").iterdir()}

    def changes(self, commit):
        listing = self.repo.git("diff", "--no-renames", "--name-status", f"{commit}^", commit)
        pairs = re.findall(r"^(\w)\tpolicy/rules/(.*)\.yaml$", listing, re.MULTILINE)
        return [{name for status, name in pairs if status == wanted} for wanted in "AD"]

    def export(self):
        rows = corrections("noise@agent.example", 5, actor="agent")
        rows += [row for sender, count in self.counts.items() for row in corrections(sender, count)]
        return write_csv(self.repo.path.parent / "export.csv", rows)

    def pick(self, what, choices):
        """The next of `choices`, after those that this step skips; None if there are none."""
        self.places[what] += self.skip + 1
        return choices[(self.places[what] - 1) % len(choices)] if choices else None

    def pick_proposal(self):
        names = sorted(each["id"] for each in self.repo.json("review")["proposals"])
        return self.pick("proposal", names)

    @initialize(rules=st.sampled_from([20, 19, 18]), skip=SKIP)
    def start(self, rules, skip):
        fill(self.repo, rules)
        for name in self.outputs:
            self.repo.write(name, HANDWRITTEN)
            self.repo.run("sync", "--to", name, "--commit")
        self.active, self.skip = self.files(), skip
        self.repo.write("draft.txt", "A person's work")
        self.propose()

    @rule(skip=SKIP)
    def move(self, skip):
        self.skip = skip
        getattr(self, self.pick("move", MOVES))()

    def propose(self):
        for _ in range(4):
            sender, more = self.pick("sender", SENDERS), self.pick("more", [3, 2, 3, 1, 3])
            self.counts[sender] = min(self.counts[sender] + more, 28)  # One a day, in one month.
        export = self.export()
        content = export.read_bytes()
        candidates = self.repo.json("propose", export)["candidates"]
        self.runs += 1
        assert export.read_bytes() == content  # 1
        for each in candidates:
            assert each["count"] == self.counts[each["match"]["sender"]]  # 2
            assert each["count"] >= 3 or not each["branch"]  # 3
        assert not self.refused & set(self.repo.proposals())  # 8
        for name in self.repo.proposals():
            added, _ = self.changes(f"prefpolicy/rule/{name}")
            assert added == (set() if name.startswith("trim-") else {name})  # 7

    def promote(self):
        if not (name := self.pick_proposal()):
            return
        branch, git = f"prefpolicy/rule/{name}", self.repo.git
        match self.pick("merge", MERGES):
            case "accept":
                self.repo.run("accept", name)
            case "merge":
                git("merge", "-q", "--no-edit", branch)
            case "no-ff":
                git("merge", "-q", "--no-edit", "--no-ff", branch)
            case "squash":
                git("merge", "-q", "--squash", branch)
                git("commit", "-q", "-m", "Squashed")
            case "cherry-pick":
                git("cherry-pick", branch)
        added, removed = self.changes("HEAD")
        assert added <= {name} and len(removed) <= 1  # 7
        self.active = (self.active | added) - removed
        self.refused |= removed
        self.promotions.append((git("rev-parse", "HEAD"), added, removed))

    def revert(self):
        revertible = [each for each in self.promotions if each[1] <= self.active]
        if not (chosen := self.pick("promotion", revertible)):
            return
        commit, added, removed = chosen
        self.promotions.remove(chosen)
        self.repo.git("revert", "--no-edit", "-m", "1", commit)  # 7: no conflict
        self.active = (self.active - added) | removed
        self.refused = (self.refused | added) - removed
        self.may_overflow |= bool(removed)
        self.after_removing(added)

    def dismiss(self):
        if name := self.pick_proposal():
            self.repo.run("dismiss", name, "--reason", "No")
            self.refused.add(name)

    def forget(self):
        name = self.pick("rule", sorted(self.active))
        self.repo.run("forget", name)
        self.active.remove(name)
        self.refused.add(name)
        self.after_removing({name})

    def after_removing(self, names):
        """A proposal that was to take over the line of a rule that has gone must be made again."""
        branches = [f"prefpolicy/rule/{name}" for name in self.repo.proposals() if self.outputs]
        if any(names & self.changes(branch)[1] for branch in branches):
            self.propose()

    @invariant()
    def the_policy_is_what_people_decided(self):
        assert self.files() == self.active  # 4, 7
        assert self.repo.run("render").stdout.count("\n- [") == min(len(self.active), 20)  # 5
        assert len(self.active) <= 20 or self.may_overflow
        problems = self.repo.json("check", code=None)["problems"]
        assert [each["code"] for each in problems] == ["cap"] * (len(self.active) > 20)  # 6
        assert self.repo.git("status", "--porcelain") == "?? draft.txt"  # 9

    @invariant()
    def the_committed_outputs_show_the_rules(self):
        rules = self.repo.json("show")["rules"] if self.outputs else []
        for name in self.outputs:
            text = self.repo.git("show", f"HEAD:{name}")
            assert text.startswith(HANDWRITTEN)  # 9
            lines = re.findall(r"^- (.*)", text.removeprefix(HANDWRITTEN), re.MULTILINE)
            assert sorted(lines) == sorted(escape(each["text"]) for each in rules)  # 5, 7

    def teardown(self):
        if not self.runs:
            return
        assert len(self.repo.json("history", "--runs")["runs"]) == self.runs  # 10
        clone = Repo(self.repo.path.parent / "clone")
        self.repo.git("clone", "-q", self.repo.path, clone.path)
        here, there = (
            {each["id"]: each["status"] for each in one.json("scan", self.export())["candidates"]}
            for one in (self.repo, clone)
        )
        assert here == there  # 8
        assert {there.get(name, "dropped") for name in self.refused} <= {"dismissed", "dropped"}


def test_random_sequences_hold_the_invariants(repo, tmp_path):
    """Every other sequence has committed outputs."""
    numbers = count()

    def machine():
        number = next(numbers)
        copy = shutil.copytree(repo.path, tmp_path / f"run-{number}" / "repo")
        return Loop(Repo(copy), () if number % 2 else OUTPUTS)

    quick = settings(
        max_examples=4,
        stateful_step_count=22,
        derandomize=True,
        database=None,
        deadline=None,
        # Shrinking would replay hundreds of sequences of real commands.
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=quick)
