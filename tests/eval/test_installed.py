"""`--agent claude` and the like, with a stand-in on PATH. tests/programs has the real programs."""

import json
import os
import sys

import pytest

from tests.eval.scripts import kept, proposed
from tests.support.exports import corrections
from tests.support.llm import own_home  # noqa: F401

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-in needs a #! line")

CLAUDE = """
import json, sys
prompt = sys.stdin.read()
with open(sys.argv[0] + ".log", "a+") as log:
    print(json.dumps(prompt), file=log); log.seek(0); calls = len(log.readlines())
asked = next((json.loads(x) for x in prompt.split("\\n") if x.startswith('{"protocol"')), {})
def fail(message):
    print(json.dumps({"is_error": True, "result": message})); sys.exit(1)
BEFORE
if not asked:
    answer = {"cases": [{"prompt": f"Add package {n}."} for n in range(8)]}
elif "criterion" in asked:
    answer = {"pass": "pnpm" in asked["reply"]["text"]}
elif asked["actions"]:
    named = asked["case"]["sender"] in asked["policy"]
    answer = {"action": "ignore" if named else "priority:low", "arguments": "", "text": ""}
else:
    answer = {"text": "pnpm add" if "pnpm" in asked["policy"] else "npm install"}
print(json.dumps({"structured_output": answer} if "--json-schema" in sys.argv else answer))
"""


@pytest.fixture
def install(scripts, monkeypatch):
    """Put a stand-in first on PATH. Returns a function that counts its requests."""
    monkeypatch.setenv("PATH", f"{scripts.folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("PREFPOLICY_HINTS", raising=False)

    def install(before="", name="claude"):
        path, log = scripts.folder / name, scripts.folder / f"{name}.log"
        path.write_text(f"#!{sys.executable} -IS\n{CLAUDE.replace('BEFORE', before)}")
        path.chmod(0o755)
        log.write_text("")
        return lambda: len(log.read_text().splitlines())

    return install


@pytest.fixture
def pnpm(repo):
    repo.commit_rule("pnpm", "Use pnpm, not npm.")
    return lambda *args, **options: repo.run("eval", "pnpm", "--agent", *args, **options)


@pytest.fixture
def cases(scripts):
    return "--cases", scripts.cases(*({"input": x, "expect": {"excludes": "npm"}} for x in "ab"))


def test_the_agent_writes_answers_and_judges_the_cases_of_a_rule_in_words(install, pnpm):
    count = install()
    done = pnpm("claude")
    assert "8 fixed" in done.stdout and "helps" in done.stdout
    assert done.stderr.count("Sending 16 requests to `claude` under your login") == 2
    assert count() == 1 + 16 + 16 and "Next: keep the rule" in done.stderr


def test_with_llm_none_it_writes_no_cases(install, pnpm):
    count = install()
    assert "gives no case" in pnpm("claude", "--llm", "none", code=2).stderr and count() == 0


def test_a_proposal_about_mail_needs_no_judge(repo, install):
    rule = proposed(repo, corrections("ci@example.com", 6) + kept("ann@example.com"))
    count = install()
    done = repo.run("eval", rule, "--agent", "claude")
    assert "6 fixed, 0 broken, 1 unchanged" in done.stdout and count() == 14
    assert "judge" not in done.stderr and f"Next: prefpolicy accept {rule}" in done.stderr


def test_it_judges_for_another_agent(install, pnpm, scripts):
    count, agent = install(), scripts.command('reply(text=policy or "npm")')
    done = pnpm(agent, "--judge", "claude", "--cases", scripts.cases({"input": "Add zod."}))
    assert "1 fixed" in done.stdout and count() == 2


def test_with_more_words_it_is_a_command_that_gets_the_protocol(install, pnpm, cases, scripts):
    install()
    done = pnpm("claude -p", *cases)
    assert "2 fixed" in done.stdout and "Sending" not in done.stderr
    assert json.loads(scripts.requests("claude")[0])["case"] == {"prompt": "a"}


def test_a_usage_limit_stops_the_rest_and_keeps_what_was_answered(install, pnpm, cases):
    count = install("calls > 2 and fail('Usage limit reached')")
    shown = pnpm("claude", *cases, code=1).output
    assert "Usage limit reached" in shown and "1 fixed" in shown and count() == 3


def test_a_rate_limit_is_waited_out(install, pnpm, cases, monkeypatch):
    monkeypatch.setattr("prefpolicy.llm.agents.sender._PAUSE", 0)
    count = install("calls < 3 and fail('429 rate limit')")
    assert "2 fixed" in pnpm("claude", *cases).stdout and count() == 6


def test_a_missing_program_is_named(pnpm, monkeypatch):
    monkeypatch.setattr("prefpolicy.llm.agents.sender.shutil.which", lambda name: None)
    assert "`gemini` is not on PATH" in pnpm("gemini", code=2).stderr


def test_codex_is_not_asked_if_its_instructions_cannot_be_hidden(
    install, pnpm, cases, tmp_path, monkeypatch
):
    install(name="codex")
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    (tmp_path / "config.toml").write_text('cli_auth_credentials_store = "keyring"')
    (tmp_path / "AGENTS.md").write_text("Use pnpm, not npm.")
    assert "AGENTS.md on both sides" in pnpm("codex", *cases, code=1).stdout
