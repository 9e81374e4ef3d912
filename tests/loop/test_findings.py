"""A cached result of mining equals a fresh one, whatever has changed since."""

import random

import pytest

from prefpolicy.runs import mining
from prefpolicy.store.store import Store
from prefpolicy.words.settings import MODEL_VARIABLE
from tests.support.exports import corrections, propose, propose_one, restored
from tests.support.llm import answer, own_home, study  # noqa: F401

SENDERS = ("ci@example.com", "news@example.com", "shop@example.com")
WISHES = ("No, always use pnpm, not npm.", "Never commit to main.", "Don't skip the tests.")


@pytest.fixture
def minings(monkeypatch):
    """Gains an element whenever the miners run."""
    calls, real = [], mining.survey
    monkeypatch.setattr(
        mining, "survey", lambda *args, **flags: calls.append(1) or real(*args, **flags)
    )
    return calls


class Changes:
    """Each method changes one input of mining. None of them mines."""

    def __init__(self, repo, chance, monkeypatch):
        self.repo, self.chance, self.monkeypatch, self.flags = repo, chance, monkeypatch, ()

    def _store(self, rows):
        with self.monkeypatch.context() as patch:
            patch.setattr(Store, "cache", lambda *_: None)
            propose(self.repo, rows, "--limit", "0")

    def mail(self):
        self._store(corrections(self.chance.choice(SENDERS), start=self.chance.randint(1, 20)))

    def restore(self):
        self._store(restored(corrections(SENDERS[0], 4)))

    def say(self):
        self.repo.run("capture", self.chance.choice(WISHES), "--run", self.chance.random())

    def teach(self):
        """A model reads what has been said, and finds a lesson in it."""
        study(self.repo, reply=lambda request: answer(request, {"tests": "Run all the tests."}))

    def decide(self):
        for name in self.repo.proposals()[:1]:
            self.repo.run(self.chance.choice(["accept", "dismiss"]), name)

    def forget(self):
        for name in self.repo.active()[:1]:
            self.repo.run("forget", name)

    def write_instruction(self):
        self.repo.write("AGENTS.md", f"- {self.chance.choice(WISHES).removeprefix('No, ')}\n")

    def configure(self):
        self.repo.write("policy/config.yaml", "format: 1\nsimilarity:\n  group_threshold: 0.9\n")

    def erase(self):
        self.repo.run("erase", "--sender", self.chance.choice(SENDERS))

    def broaden(self):
        self.flags = () if self.flags else ("--broad",)

    def wait(self):
        self.monkeypatch.setenv("PREFPOLICY_NOW", f"2027-0{self.chance.randint(1, 9)}-01T09:00:00Z")


@pytest.mark.parametrize("seed", range(2))
def test_a_cached_result_equals_a_fresh_one(repo, monkeypatch, seed):
    chance = random.Random(seed)
    changes = Changes(repo, chance, monkeypatch)
    propose(repo, [row for sender in SENDERS for row in corrections(sender)], "--limit", "1")
    for number, wish in enumerate([*WISHES * 2, WISHES[2]]):
        repo.run("capture", wish, "--run", number)
    names = ["decide", *(name for name in vars(Changes) if name[0] != "_")]
    for name in chance.sample(names, len(names)):
        repo.run("propose", *changes.flags)
        getattr(changes, name)()
        cached = repo.json("propose", "--dry-run", *changes.flags)
        with monkeypatch.context() as patch:
            patch.setattr(Store, "cached", lambda *_: "")
            assert cached == repo.json("propose", "--dry-run", *changes.flags), name


def test_an_ordinary_prompt_mines_nothing_but_a_new_version_or_engine_does(
    repo, minings, monkeypatch, tmp_path
):
    def mines():
        minings.clear()
        assert repo.json("propose")["candidates"][0]["status"] == "proposed"
        return bool(minings)

    propose_one(repo)
    mines()
    prompt = '{"session_id": "s", "prompt": "Why does the checkout page load twice?"}'
    repo.run("capture", "--hook", stdin=prompt)
    assert not mines()
    monkeypatch.setattr("prefpolicy.__version__", "99")
    assert mines() and not mines()
    monkeypatch.setenv(MODEL_VARIABLE, str(tmp_path / "another-model"))
    assert mines()


def test_a_new_remark_does_not_have_the_mail_mined_again(repo, monkeypatch):
    propose_one(repo)
    repo.run("propose")
    monkeypatch.delattr(mining, "mine_mail")
    repo.run("capture", WISHES[0])
    assert len(repo.json("propose")["candidates"]) == 2


@pytest.mark.parametrize("how", ["erase", "purge"])
def test_no_erased_or_purged_words_stay_in_the_cache(repo, how):
    def stored():
        return b"".join(each.read_bytes() for each in repo.path.glob(".git/prefpolicy/evidence*"))

    name = propose_one(repo, "results@clinic.example")
    repo.run("dismiss", name, "--reason", "My oncologist writes from there.")
    repo.run("propose")
    assert b"oncologist" in stored()
    arguments = ["--sender", "results@clinic.example"] if how == "erase" else [name]
    repo.run(how, *arguments)
    assert b"oncologist" not in stored()
