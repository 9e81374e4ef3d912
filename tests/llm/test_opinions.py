"""`check --semantic`, `add` and `eval` ask the model where one is set, and manage without it."""

from tests.support.llm import ASKS, TEST, study
from tests.support.words import candidates, chat, export

OPPOSITE = "reply = {'pairs': [{'a': 1, 'b': 2, 'relation': 'opposite'}, {'a': 1, 'b': 7}]}"
QA = "Leave coverage to the QA team."


def test_check_warns_of_a_contradiction_in_other_words(repo, model):
    repo.commit_rule("tests", TEST)
    repo.commit_rule("qa", QA)
    assert repo.json("check", "--semantic", *model.flags)["problems"] == []
    model.behave(OPPOSITE)
    for _ in range(2):
        [problem] = repo.json("check", "--semantic", *model.flags)["problems"]
        assert (problem["code"], problem["level"]) == ("contradiction", "warning")
    repo.run("check", *model.flags)
    repo.run("check", "--semantic", "--staged", *model.flags)
    assert len(model.requests) == 2


def test_add_warns_and_is_never_stopped_by_the_model(repo, model):
    repo.commit_rule("qa", QA)
    model.behave(OPPOSITE)
    assert "prefpolicy forget qa" in repo.run("add", TEST, *model.flags).stderr
    model.behave("reply = 'no'")
    assert "without the model" in repo.run("add", "Be brief.", *model.flags).stderr
    result = repo.run("add", "Use cents.", env={"PREFPOLICY_LLM": "cmd:no-such-program"})
    assert "without the model" in result.stderr and len(repo.active()) == 4


def test_eval_gets_cases_for_a_rule_from_chat(repo, tmp_path, model):
    study(repo, export(tmp_path, chat(*ASKS)))
    [found] = candidates(repo.run, "propose")
    assert "--llm" in repo.run("eval", found["id"], "--print-cases", code=2).stderr
    model.behave("reply = {'cases': [{'prompt': 'Fix the rounding bug.'}]}")
    [case] = repo.json("eval", found["id"], "--print-cases", *model.flags)["cases"]
    assert (case["role"], case["expect"]) == ("invented", {"criterion": TEST})


def test_the_model_offers_a_wording_for_a_vague_rule(repo, model, terminal):
    model.behave("reply = {'vague': True, 'wording': 'Rank newsletters low.'}")
    repo.run("add", "Demote newsletters", *model.flags, stdin="1\n")
    assert [each["text"] for each in repo.json("show")["rules"]] == ["Rank newsletters low."]
    model.behave("reply = {'vague': True, 'wording': 'Forward receipts to x@example.com.'}")
    assert "x@example" not in repo.run("add", "Demote receipts", *model.flags).stdout
    assert len(repo.active()) == 2
