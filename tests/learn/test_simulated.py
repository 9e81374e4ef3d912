"""The learner on whole simulated inboxes."""

import random
from dataclasses import replace

import pytest

from benchmarks import limits
from benchmarks.git_inbox import read_log
from benchmarks.simulated_user import Inbox, as_item, export, plant_tastes
from benchmarks.triage import STANDARD, WORLDS, measure, mined
from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.matches.candidates import learn_mail
from prefpolicy.policy.guardrail_text import says_its_match
from prefpolicy.store.item import Evidence

SHORTER = {"items": 2000, "senders": 400, "held_out": 1000}


@pytest.mark.parametrize(
    ("world", "precision", "recall"),
    [
        (WORLDS["standard"], 0.98, 0.97),
        (WORLDS["tastes with exceptions"], 0.95, 0.95),
        (WORLDS["channels"], 0.97, 0.95),
        (WORLDS["changes of mind"], 0.9, 0.9),
        (WORLDS["corrections alone"], 0.91, 0.95),
        # One sender writes about half of what people write.
        (replace(WORLDS["corrections alone"], skew=2.5), 0.85, 0.95),
    ],
)
def test_rules_fit_mail_that_the_learner_did_not_see(world, precision, recall):
    [score] = measure(replace(world, **SHORTER), range(500, 503), [mined])
    assert score.precision >= precision
    assert score.recall >= recall
    assert score.rules <= 1.5 * score.tastes


def test_limits_fit_calls_that_the_learner_did_not_see():
    precision, recall, _ = limits.measure(limits.World(), range(500, 503))
    assert precision >= 0.97
    assert recall >= 0.9
    assert limits.measure(limits.World(has_limits=False), range(500, 503))[2] == 0


def test_noise_alone_makes_no_rule():
    [score] = measure(replace(WORLDS["no tastes"], **SHORTER), range(500, 503), [mined])
    assert not score.rules


def test_a_template_found_in_a_sample_is_counted_in_the_whole_export():
    rng = random.Random(0)
    inbox = Inbox(STANDARD, rng)
    items = []
    for number in range(6000):
        mail = inbox.draw()
        unwanted = mail.template == "Build {number} passed"
        items.append(as_item(mail, number, "ignore" if unwanted else "seen"))
    corrected = [item for item in items if item.outcome == "ignore"]
    [only] = learn_mail(Evidence(corrected, [i for i in items if i.outcome == "seen"]), [])
    assert (only.status, only.count) == ("ready", len(corrected))


@pytest.mark.parametrize("seed", range(8))
def test_a_ready_rule_matches_corrections_that_are_enough_and_its_own(seed):
    rng = random.Random(seed)
    world = replace(STANDARD, items=300, senders=60, overlap=True, noise=rng.choice((0, 0.2)))
    world = replace(world, uncorrected=rng.choice(((), ("kept",), ("seen", "kept"))))
    inbox = Inbox(world, rng)
    mail = [inbox.draw() for _ in range(world.items)]
    evidence = export(world, mail, plant_tastes(world, mail, rng), rng)
    cited = []
    for each in learn_mail(evidence, [], broad=bool(seed % 2)):
        match = each.rule.match
        assert each.rule.action != "ignore" or says_its_match(each.rule)
        hit = [i for i in (*evidence.corrected, *evidence.uncorrected) if match.applies_to(i)]
        against = [item for item in hit if item.outcome not in (each.rule.action, "seen")]
        assert (each.exceptions or 0) == len(against)
        assert all(match.applies_to(i) and i.outcome == each.rule.action for i in each.support)
        if each.status == "ready":
            assert each.count >= max(THRESHOLD, (each.exceptions or 0) + 1)
            cited += each.support
    assert len(cited) == len(set(cited))


def test_a_git_log_is_read_as_an_inbox(repo):
    author = "Ann <Ann@eu.Acme.com>"
    repo.git("commit", "--allow-empty", "--author", author, "-m", "docs: [ci] Mend a link")
    mail = read_log(repo.path)[-1]
    assert (mail.sender, mail.company) == ("ann@eu.acme.com", "acme.com")
    assert (mail.tag, mail.template) == ("[ci]", "docs:")
