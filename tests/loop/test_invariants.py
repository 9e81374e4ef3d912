"""Random sequences of commands on real repositories, held to the design's ten invariants."""

import random
import re

import pytest

from tests.support.exports import corrections, fill
from tests.support.repo import Repo, write_csv

STEPS = 22
SENDERS = [f"bot@host{number}.example" for number in range(9)]


class World:
    """A repository near its cap, beside a plain account of what should be in it."""

    def __init__(self, repo, seed):
        self.repo, self.random = repo, random.Random(seed)
        fill(repo, self.random.choice([18, 19, 20]))
        self.active = self.files()
        self.counts = dict.fromkeys(SENDERS, 0)
        self.refused, self.promotions, self.runs = set(), [], 0
        #: Whether a revert has brought back an evicted rule, which alone can pass the cap.
        self.may_overflow = False
        repo.write("draft.txt", "A person's work")

    def files(self):
        return {path.stem for path in (self.repo.path / "policy/rules").iterdir()}

    def pick(self):
        names = sorted(each["id"] for each in self.repo.json("review")["proposals"])
        return self.random.choice(names) if names else None

    def changes(self, commit):
        listing = self.repo.git("diff", "--no-renames", "--name-status", f"{commit}^", commit)
        pairs = re.findall(r"^(\w)\tpolicy/rules/(.*)\.yaml$", listing, re.MULTILINE)
        return [{name for status, name in pairs if status == wanted} for wanted in "AD"]

    def export(self):
        rows = corrections("noise@agent.example", 5, actor="agent")
        rows += [row for sender, count in self.counts.items() for row in corrections(sender, count)]
        return write_csv(self.repo.path.parent / "export.csv", rows)

    def propose(self):
        for sender in self.random.sample(SENDERS, 4):
            self.counts[sender] += self.random.randint(1, 3)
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
        if not (name := self.pick()):
            return
        branch, git = f"prefpolicy/rule/{name}", self.repo.git
        match self.random.choice(["accept", "merge", "no-ff", "squash", "cherry-pick"]):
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
        standing = [each for each in self.promotions if each[1] <= self.active]
        if not standing:
            return
        commit, added, removed = chosen = self.random.choice(standing)
        self.promotions.remove(chosen)
        self.repo.git("revert", "--no-edit", "-m", "1", commit)  # 7: no conflict
        self.active = (self.active - added) | removed
        self.refused = (self.refused | added) - removed
        self.may_overflow |= bool(removed)

    def dismiss(self):
        if name := self.pick():
            self.repo.run("dismiss", name, "--reason", "No")
            self.refused.add(name)

    def forget(self):
        name = self.random.choice(sorted(self.active))
        self.repo.run("forget", name)
        self.active.remove(name)
        self.refused.add(name)

    def check(self):
        assert self.files() == self.active  # 4, 7
        assert self.repo.run("render").stdout.count("\n- [") == min(len(self.active), 20)  # 5
        assert len(self.active) <= 20 or self.may_overflow
        problems = self.repo.json("check", code=None)["problems"]
        assert [each["code"] for each in problems] == ["cap"] * (len(self.active) > 20)  # 6
        assert self.repo.git("status", "--porcelain") == "?? draft.txt"  # 9


@pytest.mark.parametrize("seed", range(4))
def test_random_sequences_hold_the_invariants(repo, tmp_path, seed):
    world = World(repo, seed)
    moves = [world.propose, world.promote, world.revert, world.dismiss, world.forget]
    for move in [world.propose, *world.random.choices(moves, [5, 7, 3, 2, 1], k=STEPS)]:
        move()
        world.check()
    assert len(repo.json("history", "--runs")["runs"]) == world.runs  # 10

    repo.git("clone", "-q", repo.path, tmp_path / "clone")
    here, there = (
        {each["id"]: each["status"] for each in one.json("scan", world.export())["candidates"]}
        for one in (repo, Repo(tmp_path / "clone"))
    )
    assert here == there  # 8
    assert {there.get(name, "dropped") for name in world.refused} <= {"dismissed", "dropped"}
