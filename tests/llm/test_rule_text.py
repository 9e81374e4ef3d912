"""Which words with a slash a model may write although its evidence lacks them."""

import pytest

from prefpolicy.llm.study.rule_text import fault_in


@pytest.mark.parametrize(
    "words",
    [
        "if/else",
        "try/catch/finally",
        "add/remove",
        "true/false",
        "on/off",
        "and/or",
        "yes/no",
        "read/write",
        "pass/fail",
        "before/after",
        "async/await",
    ],
)
def test_ordinary_words_around_a_slash_are_prose(words):
    assert fault_in(f"Avoid nested {words} in handlers.", ["too much nesting"]) == ""


@pytest.mark.parametrize(
    "name",
    [
        "src/app",
        "docs/api",
        "build/test",
        "config/database",
        "if/else.py",
        "/if/else",
        "if/else/",
        "npm/yarn",
    ],
)
def test_a_path_or_a_program_needs_evidence(name):
    assert "its evidence does not" in fault_in(f"Avoid {name} in handlers.", ["too much nesting"])
