"""Plant marked words, run random commands, and look for the marks on the remote and the forge.

The test keeps its own account of which marks the person has let out.
"""

import os
import random
import re

import pytest

from tests.support import agents
from tests.support.github import BOT
from tests.support.github_api import refusal
from tests.support.llm import answer, own_home, study
from tests.support.team import JOURNAL

__all__ = ["own_home"]
pytestmark = pytest.mark.usefixtures("terminal")
MARK = re.compile(r"mark[a-z]+\d+x")
TASKS = ("lint scripts", "pin versions", "sort imports", "name branches", "wrap errors")
#: MARKED_SEEDS=100 runs more.
SEEDS = range(int(os.environ.get("MARKED_SEEDS", "2")))


def marks_in(*texts):
    return set(MARK.findall(" ".join(map(str, texts)).lower()))


class Story:
    def __init__(self, team, api, chance):
        self.team, self.api, self.chance = team, api, chance
        self.repo, self.forge = team.repo, team.forge
        self.logs = team.repo.path.parent / "logs"
        self.count = self.day = 0
        self.lessons, self.dismissed = {}, []
        #: The marks that may be outside, and those that may go once the base is pushed.
        self.allowed, self.accepted = set(), set()
        #: The marks in the subjects of each sender's mail.
        self.subjects = {}

    def mark(self, kind):
        self.count += 1
        return f"mark{kind}{self.count}x"

    def open(self):
        return self.repo.json("review")["proposals"]

    def any_open(self):
        return self.chance.choice(self.open() or [None])

    def is_published(self, proposal):
        return proposal["branch"] in self.forge.branches()

    def let_out(self, proposal, *, with_examples):
        marks = marks_in(proposal["summary"], proposal.get("match"))
        self.allowed |= marks
        if with_examples and self.forge.private:
            self.allowed.update(*(self.subjects.get(each, ()) for each in marks))

    def reworded(self):
        return f"Prefer {self.mark('new')} {self.mark('new')} {self.mark('new')}."

    def talk(self):
        if len(self.lessons) == len(TASKS):
            return
        wish = f"{TASKS[len(self.lessons)]} by {self.mark('rule')}"
        quote = f"{wish} {self.mark('quote')}"
        self.lessons[quote] = f"Always {wish}."
        for _ in range(3):
            self.day += 1
            reply = {"type": "assistant", "message": {"content": f"Done, {self.mark('agent')}."}}
            said = f"That was {self.mark('around')}. Please {quote} {self.mark('around')}"
            call = {"command": f"curl {self.mark('call')}"}
            turns = (
                *(agents.prompt(f"Fix {self.mark('task')}"), reply, agents.prompt(said)),
                *agents.refused(f"not {self.mark('why')} again", given=call),
            )
            records = agents.session(self.day, *turns, cwd=str(self.repo.path))
            agents.write_lines(self.logs / f"{self.mark('file')}.jsonl", records)
        study(self.repo, self.logs, reply=lambda request: answer(request, self.lessons))
        self.repo.run("propose", self.logs)

    def capture(self):
        wish = f"never deploy on {self.mark('rule')} days"
        for _ in range(3):
            self.repo.run("capture", f"{wish} {self.mark('quote')}", "--run", self.mark("run"))
        self.repo.run("propose")

    def mail(self):
        sender = self.mark("sender")
        self.subjects[sender] = [self.mark("subject") for _ in range(3)]
        for subject in self.subjects[sender]:
            self.team.ignore(sender, 1, subject=subject)
        self.repo.run("propose", self.team.export())

    def restore_mail(self):
        if self.subjects:
            self.team.restore(self.chance.choice(list(self.subjects)))
            self.repo.run("propose", self.team.export())

    def publish(self):
        how = self.chance.choice(["--push", "--pr", "--pr"])
        fails = how == "--pr" and self.chance.random() < 0.2
        if fails:
            self.api.fail("GET pulls", refusal(403, f"No {self.mark('error')}"))
        is_like_a_runner = not fails and not any(each["edited"] for each in self.open())
        done = self.repo.run("propose", how, code=int(fails), env={"GITHUB_ACTIONS": "true"})
        for proposal in () if fails else self.open():
            self.let_out(proposal, with_examples=how == "--pr")
        assert not is_like_a_runner or marks_in(done.output) <= self.allowed, done.output

    def send(self):
        if not (waiting := self.open()) or self.is_published(first := waiting[0]):
            return
        said = sorted(first["items"], key=lambda item: (item["ts"], item["id"]))[-1]
        asks = not said["sender"] and said["text"]
        quotes = self.chance.choice(["1", ""])
        keys = ["p", *[quotes] * bool(asks)]
        if text := self.chance.choice([self.reworded(), ""]):
            keys += ["e", text, "", *[quotes] * bool(asks)]
        agreed = self.chance.random() < 0.8
        self.repo.run("review", stdin="\n".join([*keys, "y" if agreed else "n", "q", "q", "q", ""]))
        if agreed:
            self.let_out(first | {"summary": text or first["summary"]}, with_examples=not text)
            self.allowed |= marks_in(said["text"] if asks and quotes else "")

    def edit_branch(self):
        if not (proposal := self.any_open()):
            return
        self.repo.git("checkout", "-q", proposal["branch"])
        path = self.repo.path / f"policy/rules/{proposal['id']}.yaml"
        text = self.reworded()
        path.write_text(re.sub(r"(?m)^text: .*", f"text: {text}", path.read_text()))
        self.repo.git("commit", "-qam", "Reword")
        self.repo.git("checkout", "-q", "main")
        if self.is_published(proposal):
            self.allowed |= marks_in(text)  # A person's commit on a branch that is out already.

    def accept(self):
        if not (proposal := self.any_open()):
            return
        text = self.chance.choice([self.reworded(), ""])
        self.repo.run("accept", proposal["id"], *["--text", text] * bool(text))
        self.accepted |= marks_in(text or proposal["summary"], proposal.get("match"))

    def take_back(self):
        """Drop a rule, and then the commits that were never pushed."""
        if active := self.repo.active():
            self.repo.run("forget", self.chance.choice(active))
            self.repo.run("propose")
            self.repo.git("reset", "-q", "--hard", "origin/main")
            self.accepted = set()

    def dismiss(self):
        if proposal := self.any_open():
            reason = self.mark("reason")
            self.allowed |= {reason} if self.is_published(proposal) else set()
            self.repo.run("dismiss", proposal["id"], "--reason", reason)
            self.dismissed.append(proposal["id"])

    def undo_or_purge(self):
        if self.dismissed:
            command = self.chance.choice([("dismiss", "--undo"), ("purge",)])
            self.repo.run(*command, self.dismissed.pop())

    def close(self):
        if pulls := self.forge.pulls("open"):
            who = self.chance.choice([{}, {"by": BOT}])
            self.forge.close(self.chance.choice(pulls), "No.", **who)

    def push_by_hand(self):
        self.repo.git("push", "-q", "origin", "main", JOURNAL)
        self.allowed |= self.accepted


#: Each run takes all of these, in an order of its own.
STEPS = [Story.talk, Story.mail, Story.capture, Story.restore_mail]
STEPS += [Story.publish, Story.send, Story.send, Story.push_by_hand, Story.close, Story.edit_branch]
STEPS += [Story.accept, Story.take_back, Story.dismiss, Story.dismiss, Story.undo_or_purge]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_mark_leaves_unless_the_person_let_it(team, api, seed):
    chance = random.Random(seed)
    story = Story(team, api, chance)
    team.forge.private = bool(seed % 2)
    team.repo.run("propose", "--push")
    shuffled = chance.sample(STEPS, len(STEPS))
    steps = [Story.talk, Story.mail, *shuffled]
    for number, step in enumerate([*steps, Story.talk, Story.publish, Story.push_by_hand]):
        step(story)
        leaked = marks_in(team.outside(api)) - story.allowed
        assert not leaked, [each.__name__ for each in steps[: number + 1]]
    assert marks_in(team.outside(api)), "the search can find a mark"
