"""Seeded random sequences of commands on real repositories, held to the invariants.

The numbers in the comments are those of docs/reasons.md. `SEEDS=0:100` runs more sequences.
"""

import os
import random
import re
import shlex
import subprocess
from collections import defaultdict

import pytest

from prefpolicy.outputs.formats.escaping import escape
from tests.support.exports import corrections, fill
from tests.support.repo import Repo, write_csv

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:2").split(":")))
SENDERS = [f"bot@host{number}.example" for number in range(9)]
MERGES = ("accept", "merge", "no-ff", "squash", "cherry-pick")
HANDWRITTEN = "# Notes\n\n- Ask before a release.\n"
OUTPUTS = ("AGENTS.md", ".github/copilot-instructions.md")
SCOPED = ".github/instructions"


def rule_files(repo):
    return {path.stem for path in (repo.path / "policy/rules").glob("*")}


def play(chance, moves, steps):
    """`moves` are functions with their weights. Each is printed, to show where one failed."""
    for move in chance.choices(list(moves), list(moves.values()), k=steps):
        print(move.__name__)
        yield move


class Loop:
    """A repository near its cap, beside a plain account of what should be in it."""

    def __init__(self, repo, chance, outputs):
        self.repo, self.chance = repo, chance
        #: The committed outputs, which must always show the rules.
        self.outputs = outputs
        self.counts = dict.fromkeys(SENDERS, 0)
        self.refused, self.promotions, self.runs = set(), [], 0
        #: Whether a revert has brought back an evicted rule, which alone can pass the cap.
        self.may_overflow = False
        fill(repo, chance.choice([20, 19, 18]))
        for name in outputs:
            repo.write(name, HANDWRITTEN)
            repo.run("sync", "--to", name, "--commit")
        self.active = rule_files(repo)
        repo.write("draft.txt", "A person's work")
        self.propose()

    def changes(self, commit):
        listing = self.repo.git("diff", "--no-renames", "--name-status", f"{commit}^", commit)
        pairs = re.findall(r"^(\w)\tpolicy/rules/(.*)\.yaml$", listing, re.MULTILINE)
        return [{name for status, name in pairs if status == wanted} for wanted in "AD"]

    def export(self):
        rows = corrections("noise@agent.example", 5, actor="agent")
        rows += [row for sender, count in self.counts.items() for row in corrections(sender, count)]
        return write_csv(self.repo.path.parent / "export.csv", rows)

    def pick(self, choices):
        return self.chance.choice(choices) if choices else None

    def pick_proposal(self):
        """Where there is room for rules that `max_open` held back, `review` makes a run."""
        journal = self.repo.git("rev-parse", "prefpolicy/journal")
        proposals = self.repo.json("review")["proposals"]
        self.runs += journal != self.repo.git("rev-parse", "prefpolicy/journal")
        return self.pick(sorted(each["id"] for each in proposals))

    def propose(self):
        for _ in range(4):
            sender, more = self.pick(SENDERS), self.pick([3, 2, 3, 1, 3])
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
        match self.pick(MERGES):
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
        if not (chosen := self.pick(revertible)):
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
        name = self.pick(sorted(self.active))
        self.repo.run("forget", name)
        self.active.remove(name)
        self.refused.add(name)
        self.after_removing({name})

    def after_removing(self, names):
        """A proposal that was to take over the line of a rule that has gone must be made again."""
        branches = [f"prefpolicy/rule/{name}" for name in self.repo.proposals() if self.outputs]
        if any(names & self.changes(branch)[1] for branch in branches):
            self.propose()

    def the_policy_is_what_people_decided(self):
        assert rule_files(self.repo) == self.active  # 4, 7
        assert self.repo.run("render").stdout.count("\n- [") == min(len(self.active), 20)  # 5
        assert len(self.active) <= 20 or self.may_overflow
        problems = self.repo.json("check", code=None)["problems"]
        assert [each["code"] for each in problems] == ["cap"] * (len(self.active) > 20)  # 6
        assert self.repo.git("status", "--porcelain") == "?? draft.txt"  # 9

    def the_committed_outputs_show_the_rules(self):
        rules = self.repo.json("show")["rules"] if self.outputs else []
        for name in self.outputs:
            text = self.repo.git("show", f"HEAD:{name}")
            assert text.startswith(HANDWRITTEN)  # 9
            lines = re.findall(r"^- (.*)", text.removeprefix(HANDWRITTEN), re.MULTILINE)
            assert sorted(lines) == sorted(escape(each["text"]) for each in rules)  # 5, 7

    def a_fresh_clone_agrees(self):
        assert len(self.repo.json("history", "--runs")["runs"]) == self.runs  # 10
        clone = Repo(self.repo.path.parent / "clone")
        self.repo.git("clone", "-q", self.repo.path, clone.path)
        here, there = (
            {each["id"]: each["status"] for each in one.json("scan", self.export())["candidates"]}
            for one in (self.repo, clone)
        )
        assert here == there  # 8
        assert {there.get(name, "dropped") for name in self.refused} <= {"dismissed", "dropped"}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_loop_holds_the_invariants(repo, seed):
    """Every other sequence has committed outputs."""
    loop = Loop(repo, chance := random.Random(seed), () if seed % 2 else OUTPUTS)
    moves = {loop.promote: 7, loop.propose: 5, loop.revert: 3, loop.dismiss: 2, loop.forget: 1}
    for move in play(chance, moves, 20):
        move()
        loop.the_policy_is_what_people_decided()
        loop.the_committed_outputs_show_the_rules()
    loop.a_fresh_clone_agrees()


class Team:
    """Two clones whose people edit lines and rule files, and do not always mend them at once."""

    def __init__(self, repo, chance):
        self.chance, self.origin = chance, repo.path.with_name("origin.git")
        #: Every sentence that a rule has had, in its file or in a line, by id.
        self.wordings = defaultdict(list)
        #: The last rewording of a line, by id, unless a rival edit may win over it.
        self.due = {}
        self.commits, self.own_line, self.made = [], "", 0
        self.is_offline = False
        for number in range(chance.choice([3, 18, 20])):
            self.wordings[f"old-{number:02}"].append(text := self.sentence())
            repo.commit_rule(f"old-{number:02}", text, f"2025-01-{number + 1:02}", basis="observed")
            self.commits.append(repo.git("rev-parse", "HEAD"))
        repo.write(OUTPUTS[0], HANDWRITTEN)
        repo.run("sync", "--to", OUTPUTS[0], "--commit")
        repo.git("clone", "-q", "--bare", ".", self.origin)
        self.clones = [self.clone(), self.clone()]
        self.repo = self.clones[0]

    def sentence(self):
        return " ".join("".join(self.chance.choices("bcdfgklmnprs", k=7)) for _ in "123") + "."

    def clone(self, *options):
        self.made += 1
        path = self.origin.with_name(f"clone-{self.made}")
        Repo(path.parent).git("clone", "-q", "--template=", *options, self.origin.as_uri(), path)
        return Repo(path)

    def texts(self):
        """The outputs and their path-scoped files."""
        scoped = sorted(f"{SCOPED}/{path.name}" for path in (self.repo.path / SCOPED).glob("*"))
        paths = {name: self.repo.path / name for name in (*OUTPUTS, *scoped)}
        return {name: path.read_text("utf-8") for name, path in paths.items() if path.exists()}

    def shown(self):
        """Each rule that has a line, with the output and the line's words."""
        return [
            (name, output, words)
            for output, text in self.texts().items()
            for name, wordings in self.wordings.items()
            for words in wordings
            if words in text
        ]

    def attempt(self, *args):
        """Whether git finished, rather than stopping at a conflict."""
        return not subprocess.run(
            ["git", *args], cwd=self.repo.path, capture_output=True
        ).returncode

    def edit(self, path, old, new):
        self.repo.write(path, (self.repo.path / path).read_text("utf-8").replace(old, new))

    def commit(self):
        self.repo.git("commit", "-qam", "Edit")

    def deciding(self, *command, is_committed=True):
        """Run it and, if it asks, keep the person's own line and delete the others it names."""
        state = self.texts(), self.repo.git("rev-parse", "HEAD")
        result = self.repo.run(*command, code=None)
        if not (asked := re.findall(r'^ +(\S+):\d+: "(.*)" ', result.stderr, re.MULTILINE)):
            return result
        assert result.exit_code == 1 and state == (self.texts(), self.repo.git("rev-parse", "HEAD"))
        for path, words in asked:
            assert words not in self.due.values() or self.is_offline
            self.edit(path, line := f"- {words}\n", "")
            if line == self.own_line:
                self.repo.write(path, f"{self.texts()[path]}\n{line}")
        if is_committed:
            self.commit()
        return self.deciding(*command, is_committed=is_committed)

    def dropping(self, *command):
        """After the command, no output has a line of a rule that it dropped."""
        before = rule_files(self.repo)
        result = self.deciding(*command)
        assert not result.exit_code or "cap" in result.stderr, result.output
        assert not (before - rule_files(self.repo)) & {name for name, _, _ in self.shown()}
        return result

    def add(self):
        text, how = self.sentence(), self.chance.choice(["add", "accept", "squash"])
        paths = self.chance.choice([[], ["--path", "docs/**"]])
        result = self.dropping("add", text, *paths, *["--propose"] * (how != "add"))
        if result.exit_code:
            return
        name = re.search(r"(?:Added |rule/)(\S+)", result.stdout)[1]
        self.wordings[name].append(text)
        if how == "accept":
            self.dropping("accept", name)
        elif how == "squash":
            self.repo.git("merge", "-q", "--squash", f"prefpolicy/rule/{name}")
            if self.chance.random() < 0.5 and text in self.texts()[OUTPUTS[0]]:
                self.wordings[name].append(words := self.sentence())
                self.edit(OUTPUTS[0], text, words)
            self.commit()
            self.repo.git("branch", "-qD", f"prefpolicy/rule/{name}")
        self.commits.append(self.repo.git("rev-parse", "HEAD"))

    def forget(self):
        edited = [name for name, _, words in self.shown() if words != self.wordings[name][0]]
        active = rule_files(self.repo)
        if names := [*sorted(active), *(name for name in edited * 9 if name in active)]:
            self.dropping("forget", self.chance.choice(names))
            self.commits.append(self.repo.git("rev-parse", "HEAD"))

    def reword_line(self):
        if shown := self.shown():
            name, output, old = self.chance.choice(shown)
            wordings = self.wordings[name]
            is_sole = len(wordings) == 1 or self.due.get(name) == old
            wordings.append(new := self.sentence())
            self.due[name] = new if is_sole else None
            self.edit(output, old, new)
            self.commit()

    def reword_file(self):
        if names := sorted(rule_files(self.repo)):
            name, new = self.chance.choice(names), self.sentence()
            for old in self.wordings[name]:
                self.edit(f"policy/rules/{name}.yaml", old, new)
            self.wordings[name].append(new)
            self.due[name] = None
            self.commit()

    def write_own_line(self):
        if not self.own_line:
            self.pull()
            self.mend()
            self.own_line, anchor = (
                f"- {self.sentence()}\n",
                f"<!-- {self.chance.randint(1, 20)} -->\n",
            )
            self.edit(OUTPUTS[0], anchor, anchor + self.own_line)
            self.commit()
            self.repo.git("push", "-q")

    def add_output(self):
        self.pull()
        if OUTPUTS[1] not in self.texts():
            entry = f"- {{path: {OUTPUTS[1]}, path_rules: copilot}}"
            self.edit("policy/config.yaml", "\noutputs:\n", f"\noutputs:\n  {entry}\n")
            self.commit()
            self.mend()
            self.repo.git("push", "-q")

    def mend(self):
        due = {(name, words) for name, _, words in self.shown() if self.due.get(name) == words}
        if self.chance.random() < 0.7:
            assert not self.deciding("sync", "--commit").exit_code
        else:
            self.repo.run("propose")
            for name in self.repo.proposals():
                if name.startswith("repair"):
                    assert not self.deciding("accept", name).exit_code
                else:
                    self.repo.git("branch", "-qD", f"prefpolicy/rule/{name}")
        rules = self.is_in_step()
        assert all(rules.get(name, words) == words for name, words in due)  # 9

    def is_in_step(self):
        rules = {each["id"]: each["text"] for each in self.repo.json("show")["rules"]}
        outputs = self.texts().keys() & OUTPUTS
        found = sorted((name, words) for name, _, words in self.shown())
        assert found == sorted([*rules.items()] * len(outputs))  # 5, 7
        return rules

    def revert(self):
        mine = self.repo.git("rev-list", "HEAD").split()
        if commits := [each for each in self.commits[-8:] if each in mine]:
            self.commits.remove(commit := self.chance.choice(commits))
            if not self.attempt("revert", "--no-edit", commit):
                self.resolve()
                self.repo.git("commit", "-q", "--allow-empty", "-m", "Revert")

    def resolve(self):
        """As the docs say: settle the rule files, and have `sync --commit` do the rest."""
        self.due = dict.fromkeys(self.due)
        for path in self.repo.git("diff", "--name-only", "--diff-filter=U", "policy").split():
            side = self.chance.choice(["--ours", "--theirs"])
            self.repo.git(
                *(("add",) if self.attempt("checkout", side, path) else ("rm", "-qf")), path
            )
        if (result := self.deciding("sync", "--commit", is_committed=False)).exit_code:
            assert "pass the cap" in result.stderr, result.output
            self.repo.git(*shlex.split(re.search(r"`git (rm .*?)`", result.stderr)[1]))
            assert not self.deciding("sync", "--commit", is_committed=False).exit_code
        self.repo.git("add", "-u")
        assert not any("<<<<<<<" in text for text in self.texts().values())

    def pull(self):
        if self.chance.random() < 0.5:
            if not self.attempt("pull", "--no-rebase", "--no-edit"):
                self.resolve()
                self.repo.git("commit", "-q", "--no-edit")
        else:
            is_done = self.attempt("pull", "--rebase")
            while not is_done:
                assert (self.repo.path / ".git/rebase-merge").exists()
                self.resolve()
                is_done = self.attempt("rebase", "--continue")
        self.repo.git("push", "-q")

    def change_clone(self):
        self.repo = self.clones[self.repo is self.clones[0]]

    def in_a_shallow_clone(self):
        self.pull()
        full, self.repo = self.repo, self.clone("--depth=1")
        if self.chance.random() < 0.5:
            self.forget()
            self.mend()
            self.repo.git("push", "-q", "origin", "main")
        else:  # The history is out of reach. So it asks about each edited line.
            self.is_offline = True
            self.repo.git("remote", "set-url", "origin", self.origin.with_name("gone").as_uri())
            self.forget()
            self.deciding("sync", "--commit")
            self.is_in_step()
        self.repo, self.is_offline = full, False

    def no_rule_has_become_hand_written(self):
        for text in self.texts().values():
            outside = re.sub(r"(?s)prefpolicy:begin.*prefpolicy:end", "", text)
            assert not any(words in outside for each in self.wordings.values() for words in each)
        assert self.texts()[OUTPUTS[0]].startswith(HANDWRITTEN)  # 9


@pytest.mark.parametrize("seed", SEEDS)
def test_no_line_outlives_its_rule(repo, seed):
    team = Team(repo, chance := random.Random(seed))
    moves = {team.add: 4, team.forget: 3, team.reword_line: 6, team.reword_file: 1, team.revert: 3}
    moves |= {team.mend: 2, team.pull: 3, team.change_clone: 4, team.in_a_shallow_clone: 1}
    moves |= {team.add_output: 2, team.write_own_line: 1}
    for move in play(chance, moves, 25):
        move()
        team.no_rule_has_become_hand_written()
    for _ in team.clones:
        team.change_clone()
        team.pull()
    team.mend()
    assert team.own_line in team.texts()[OUTPUTS[0]]  # 9
