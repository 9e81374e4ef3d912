"""Groups of corrections: their counts, ids, text and scope, and what became of them."""

import shutil

import pytest

from prefpolicy.learn.remarks import grouping
from tests.support.repo import write_csv
from tests.support.words import candidates, chat, export, said, summary

PNPM = ("ugh, why npm again? pnpm!", "use pnpm, not npm", "no, use pnpm instead of npm")
DUCK = "sign every comment with a duck"


def test_paraphrases_make_one_rule_in_the_clearest_words(repo, tmp_path, models):
    rows = said(
        "why did you force-push again??",
        "please never force push",
        "stop force-pushing to shared branches",
        "write dates as day, month, year",
    )
    assert summary(candidates(repo.run, "propose", export(tmp_path, rows))) == [
        ("proposed", 3, "Never force push."),
        ("watching", 1, "Write dates as day, month, year."),
    ]
    [name] = repo.proposals()
    assert "Never force push." in repo.git("show", f"prefpolicy/rule/{name}")


def test_chat_reasons_and_recorded_corrections_count_together(scan):
    rows = chat(PNPM[1]) + said(PNPM[2], event_type="rejected") + said(PNPM[1])
    assert [(each["status"], each["count"]) for each in scan(rows)] == [("ready", 3)]


@pytest.mark.parametrize("column", ["item_id", "thread"])
def test_one_conversation_counts_once(scan, column):
    [found] = scan(chat(DUCK, **{column: "c1"}) * 4 + chat(DUCK, **{column: "c2"}))
    assert (found["status"], found["count"]) == ("watching", 2)


def test_one_remark_is_watched_and_three_in_a_project_are_proposed_for_it(repo, propose):
    [lone] = propose(chat(DUCK, project="A"))
    assert (lone["status"], repo.proposals()) == ("watching", [])
    [found] = propose(chat(DUCK, project="A") * 3)
    assert (found["status"], found["scope"], repo.proposals()) == ("proposed", "A", [lone["id"]])


def test_a_proposal_becomes_global_when_another_project_joins(propose):
    rows = said(DUCK, project="A") * 3
    [first] = propose(rows)
    [second] = propose(rows + said(DUCK, project="B"))
    assert (second["id"], second["scope"], second["count"]) == (first["id"], "global", 4)


def test_opposites_never_make_a_group(scan):
    found = scan(said("squash commits", "squash commits", "don't squash commits"))
    assert [(each["status"], each["count"]) for each in found] == [("watching", 2), ("watching", 1)]


def test_as_many_remarks_to_the_contrary_hold_a_group(scan):
    found = scan(said("squash commits", "don't squash commits") * 3)
    assert [(each["status"], each["exceptions"]) for each in found] == [("held", 3)] * 2


def test_refusals_that_name_nothing_are_never_proposed(scan):
    [found] = scan(said("not now", event_type="rejected") * 3)
    assert (found["status"], found["reason"]) == ("held", "does not say what to do")


def test_a_group_keeps_its_id_as_an_export_without_ids_or_times_grows(cli, tmp_path, no_models):
    rows = said(PNPM[2], PNPM[1], "use pnpm rather than npm", "always use pnpm, never npm")
    ids = [
        each["id"]
        for size in range(1, 5)
        for each in candidates(cli, "scan", write_csv(tmp_path / "bare.csv", rows[:size]))
    ]
    assert ids == [ids[0]] * 4


def test_an_id_has_no_word_of_a_remark_that_the_rule_does_not_use(propose):
    [found] = propose(said("Hartwell: use pnpm, not npm", *[PNPM[1]] * 3))
    assert found["count"] == 4 and "hartwell" not in (found["id"] + found["text"]).lower()


def test_a_proposal_keeps_its_id_when_older_evidence_arrives(repo, propose):
    rows = said(PNPM[1]) * 3
    [first] = propose(rows)
    [second] = propose(rows + said(PNPM[2], ts="2025-01-01T00:00:00Z"))
    assert (second["id"], second["count"], repo.proposals()) == (first["id"], 4, [first["id"]])


def test_a_dismissed_group_stays_away_when_reworded_in_a_fresh_store(repo, propose):
    [first] = propose(said(PNPM[1]) * 3)
    repo.run("dismiss", first["id"], "--reason", "both are fine")
    shutil.rmtree(repo.path / ".git" / "prefpolicy")
    [again] = propose(said(PNPM[2], "use pnpm rather than npm", "always use pnpm, never npm"))
    assert (again["id"], again["status"], again["count"]) == (first["id"], "dismissed", 3)
    assert repo.proposals() == []


def test_a_rule_with_a_proviso_speaks_for_remarks_without_it(repo, propose):
    repo.commit_rule("casts", "Avoid casts, except const assertions")
    [found] = propose(said("no casts", "stop using casts", "don't use casts"))
    assert (found["id"], found["status"], repo.proposals()) == ("casts", "known", [])
    assert "except const assertions" in repo.run("render").stdout


def test_newer_remarks_replace_a_learned_rule(repo, propose):
    repo.commit_rule("squash", "Squash commits.", basis="observed")
    [found] = propose(said("don't squash commits") * 3)
    changed = repo.git("diff", "--name-status", "--no-renames", "main", found["branch"])
    assert sorted(line[0] for line in changed.splitlines()) == ["A", "D"]


def test_remarks_do_not_replace_a_stated_rule(repo, propose):
    repo.commit_rule("squash", "Squash commits.")
    [found] = propose(said("don't squash commits") * 3)
    assert (found["status"], repo.proposals()) == ("held", [])
    assert "squash" in found["reason"]


@pytest.mark.parametrize("layout", ["hermes", "prompt", "agents", "cursor"])
def test_our_own_output_pasted_back_is_no_evidence(repo, propose, layout):
    repo.commit_rule("adverbs", "I never want adverbs in my drafts.")
    output = repo.run("render", "--format", layout).stdout
    assert propose(chat(output) * 3) == []


def test_beyond_the_limit_only_exact_repeats_are_grouped(scan, monkeypatch):
    monkeypatch.setattr(grouping, "MAX_COMPARED", 2)
    found = scan(said(DUCK, DUCK, DUCK, f"always {DUCK}", *PNPM[1:]))
    assert sorted(each["count"] for each in found) == [1, 2, 3]


def test_a_lone_remark_is_not_taken_for_a_rule_that_shares_a_word(repo, propose):
    repo.run("add", "Ask before spending money.")
    assert summary(propose(said("use Decimal for money"))) == [
        ("watching", 1, "Use Decimal for money.")
    ]


def test_a_candidate_keeps_its_count_once_it_is_proposed(repo, tmp_path, models):
    rows = said(
        *(
            f"Always add a simple test, the {it} broke twice."
            for it in ("date parser", "search box", "cart page")
        ),
        "Can you add a test that covers the search box?",
        "Please write some tests around the search box.",
        "Please add a test for the search box too.",
        *(f"Always update the docs for the {it}." for it in ("export", "date parser")),
    )
    runs = (
        candidates(repo.run, name, export(tmp_path, rows)) for name in ("scan", "propose", "scan")
    )
    before, proposed, after = ({each["id"]: each["count"] for each in found} for found in runs)
    assert repo.proposals()
    assert before == proposed == after
