import json

import pytest

from prefpolicy.measure.eval.result import mcnemar
from tests.eval.scripts import kept, proposed, results
from tests.support.exports import corrections, fill, propose, restored
from tests.support.repo import write_csv

CI = "ci@example.com"


@pytest.mark.parametrize(
    ("fixed", "broken", "p"),
    [(0, 0, 1), (1, 1, 1), (5, 0, 0.0625), (0, 6, 0.03125), (9, 1, 0.021484), (15, 5, 0.041389)],
)
def test_the_exact_test_agrees_with_binomial_tables(fixed, broken, p):
    assert mcnemar(fixed, broken) == pytest.approx(p, abs=1e-6)


def test_the_exact_test_takes_thousands_of_cases():
    assert mcnemar(1100, 1000) == pytest.approx(0.0307, abs=1e-4)


def test_a_rule_is_tried_on_its_evidence_its_exceptions_and_its_neighbours(repo, scripts):
    rule = proposed(repo, corrections(CI, 9) + kept(CI) + kept("ann@example.com"))
    refs = repo.git("for-each-ref")
    found = repo.json("eval", rule[:9], "--agent", scripts.command(), "--jobs", 2)
    assert results(found) == [
        *[("evidence", "fixed")] * 9,
        ("exception", "broken"),
        ("near", "unchanged"),
    ]
    assert (found["id"], found["verdict"], found["p_value"]) == (rule, "helps", 22 / 1024)
    assert (repo.git("for-each-ref"), repo.git("status", "--porcelain")) == (refs, "")

    requests = scripts.requests()
    assert {tuple(each) for each in requests} == {("protocol", "policy", "case", "actions")}
    assert {tuple(each["case"]) for each in requests} == {("sender", "subject")}
    assert len({tuple(each["actions"]) for each in requests}) == 1
    without = repo.run("render").stdout
    repo.run("accept", rule)
    assert {each["policy"] for each in requests} == {without, repo.run("render").stdout}

    shown = repo.run("eval", rule, "--agent", scripts.command()).stdout
    assert "11 cases: 9 fixed, 1 broken, 1 unchanged." in shown
    assert "helps: chance is unlikely to explain this (exact McNemar test, p = 0.021)" in shown


def test_repeats_vote_and_add_no_certainty(repo, scripts):
    rule = proposed(repo, corrections(CI))
    wavering = """
        asked = open(sys.argv[0] + ".log").read().splitlines().count(json.dumps(request))
        reply(action="ignore" if (case["sender"] in policy) != (asked == 1) else "low")
    """
    found = repo.json("eval", rule, "--agent", scripts.command(wavering), "--repeats", 3)
    assert (found["fixed"], found["p_value"], found["verdict"]) == (3, 0.25, "inconclusive")
    assert [run["pass"] for run in found["cases"][0]["with"]] == [False, True, True]


def test_items_that_look_the_same_are_one_case(repo, scripts):
    rule = proposed(repo, corrections(CI, 7, subject="Build passed"))
    assert len(repo.json("eval", rule, "--print-cases")["cases"]) == 1


def test_much_evidence_is_cut_in_proportion(repo, scripts):
    rows = corrections(CI, 20) + corrections(CI, 20, month="2026-04") + kept(CI, 4)
    cases = repo.json("eval", proposed(repo, rows), "--print-cases")["cases"]
    assert [case["role"] for case in cases] == ["evidence"] * 20 + ["exception"] * 2


def test_an_eviction_counts_against_the_proposal(repo, scripts):
    old = "old@other.example"
    fields = {"basis": "observed", "action": "ignore", "match": f"{{sender: {old}}}"}
    repo.commit_rule("oldest", f"Ignore {old}.", "2024-01-01", **fields)
    fill(repo, 19)
    rule = proposed(repo, corrections(CI) + corrections(old, 1, month="2024-02"))
    found = repo.json("eval", rule, "--agent", scripts.command())
    assert found["removed"] == ["oldest"]
    assert results(found) == [("evicted", "broken"), *[("evidence", "fixed")] * 3]
    repo.git("switch", "-q", f"prefpolicy/rule/{rule}")
    cases = repo.json("eval", "--base", "main", "--print-cases")["cases"]
    assert [case["role"] for case in cases].count("evicted") == 1


def test_a_replacement_is_not_held_to_what_the_person_used_to_want(repo, scripts):
    old = proposed(repo, corrections(CI))
    repo.run("accept", old)
    new = proposed(repo, corrections(CI, 4, to="high", month="2026-05"))
    agent = scripts.command('reply(action="ignore" if "ignores" in policy else "high")')
    found = repo.json("eval", new, "--agent", agent)
    assert (found["removed"], results(found)) == ([old], [("evidence", "fixed")] * 4)
    repo.run("accept", new)
    assert len(repo.json("eval", new, "--print-cases")["cases"]) == 4


def test_a_removal_is_tried_on_what_went_against_the_rule(repo, scripts):
    rows = corrections(CI)
    rule = proposed(repo, rows)
    repo.run("accept", rule)
    repo.git("switch", "-qc", "undo")
    repo.git("revert", "--no-edit", "HEAD")
    check = ("eval", "--base", "main", "--agent", scripts.command(), "--fail-on", "unproven")
    assert repo.json(*check)["verdict"] == "untested"
    export = write_csv(scripts.folder / "later.csv", rows + restored(rows))
    found = repo.json(*check, "--evidence", export, code=1)
    assert (found["removed"], found["fixed"]) == ([rule], 3)


def test_a_project_s_rule_is_rendered_for_its_project(repo, scripts):
    rule = proposed(repo, corrections(CI, project="web"))
    assert repo.json("eval", rule, "--agent", scripts.command())["fixed"] == 3
    case = {"input": {"sender": CI}, "expect": {"action": "ignore"}}
    cases = scripts.cases(case, case | {"project": "api"})
    done = repo.run("eval", rule, "--agent", scripts.command(), "--cases", cases)
    assert "1 case: 1 fixed" in done.stdout
    assert "Left out 1 case" in done.stderr


def calls(event_type, count, arguments, edited=None):
    return [
        {
            "event_type": event_type,
            "id": f"{event_type}{number}",
            "tool": "pay",
            "before_json": json.dumps(arguments | {"ref": f"{event_type}{number}"}),
            "after_json": json.dumps(edited | {"ref": f"{event_type}{number}"}) if edited else "",
        }
        for number in range(count)
    ]


@pytest.mark.parametrize(("currency", "fixed"), [("EUR", 3), ("GBP", 0)])
def test_an_edit_must_reach_the_person_s_value(repo, scripts, currency, fixed):
    euros = {"currency": "EUR"}
    rule = proposed(
        repo, calls("edited", 3, {"currency": "USD"}, euros) + calls("approved", 1, euros)
    )
    agent = f"""
        if "currency" in policy and case["arguments"]["currency"] == "USD":
            reply(action="edit", arguments=case["arguments"] | {{"currency": "{currency}"}})
        else:
            reply(action="approve")
    """
    found = repo.json("eval", rule, "--agent", scripts.command(agent))
    assert (found["fixed"], found["unchanged"]) == (fixed, 4 - fixed)
    assert "EUR" not in json.dumps(scripts.requests()[0])


def test_a_rejection_that_spreads_breaks_its_neighbours(repo, scripts):
    rows = calls("rejected", 3, {"to": "all@example.com"}) + calls("approved", 2, {"to": "ann"})
    agent = scripts.command('reply(action="reject" if "pay" in policy else "approve")')
    found = repo.json("eval", proposed(repo, rows), "--agent", agent)
    assert results(found) == [*[("evidence", "fixed")] * 3, *[("near", "broken")] * 2]


def test_a_pull_request_check_needs_no_store_and_no_base_branch(repo, scripts):
    base = repo.git("rev-parse", "HEAD")
    repo.git("switch", "-q", "--detach")
    repo.git("branch", "-D", "main")
    cases = scripts.cases(
        {"input": {"sender": CI, "subject": "Passed"}, "expect": {"action": "ignore"}},
        {"input": {"sender": CI, "subject": "Failed"}, "expect": {"action": "priority:medium"}},
    )
    check = ("eval", "--base", base, "--agent", scripts.command())
    assert "nothing to test" in repo.run(*check, "--fail-on", "unproven").stderr
    repo.commit_rule("ci", f"Ignore {CI}.")
    assert "--cases FILE" in repo.run(*check, code=2).stderr
    for level, code in {"worse": 0, "broken": 1, "unproven": 1}.items():
        found = repo.json(*check, "--cases", cases, "--fail-on", level, code=code)
        assert (found["added"], found["fixed"], found["broken"]) == (["ci"], 1, 1)
    repo.commit_rule("bad", "Be brief.", date="soon")
    assert "policy/rules/bad.yaml:1" in repo.run(*check, "--cases", cases, code=2).stderr


def test_what_cannot_be_tested_says_why(repo, scripts):
    repo.commit_rule("older", "Be brief.")
    propose(repo, corrections(CI))
    fill(repo, 20, basis="explicit", date="2026-02-01")
    agent = ("--agent", scripts.command())
    assert "No agent reads older" in repo.run("eval", "older", *agent, code=2).stderr
    assert "No active rule or open" in repo.run("eval", "nope", *agent, code=2).stderr
    assert "no commit nope" in repo.run("eval", "--base", "nope", *agent, code=2).stderr
    assert "either an ID or --base" in repo.run("eval", *agent, code=2).stderr
    assert "Give --agent" in repo.run("eval", "older", code=2).stderr
    assert scripts.requests() == []
