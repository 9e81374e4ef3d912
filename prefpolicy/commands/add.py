import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from prefpolicy.check.vague import possible_actions
from prefpolicy.cli import terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.llm import adviser_for, llm_options
from prefpolicy.cli.stating import chosen_key, state_and_report, stating_options
from prefpolicy.clock import today
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.llm.choice import Choice
from prefpolicy.policy.conflict import name_one_thing
from prefpolicy.policy.mail_text import ORDERS
from prefpolicy.policy.rule import GLOBAL, TRIAGE, Rule, Value, is_list_key
from prefpolicy.policy.typed_setting import assignment_in, typed_value
from prefpolicy.proposals.plan.proposal import find_id, with_evidence
from prefpolicy.proposals.plan.stated import StateOptions, stated_rule, stated_settings
from prefpolicy.proposals.state import read_state
from prefpolicy.runs.hermes import home_of
from prefpolicy.runs.planning import stored_candidates
from prefpolicy.text.secrets import find_secrets
from prefpolicy.words.chat.substance import may_be_order

if TYPE_CHECKING:
    from prefpolicy.llm.study.adviser import Adviser

#: A model is asked whether a text says what to do if it has at most so many words.
_FEW_WORDS = 8
_FILE = re.compile(r"\.(?:py|[jt]sx?|rs|go|sh|html|css|json|ya?ml|toml|md|txt)$")


@click.command("add")
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--from", "candidate", metavar="ID", help="Promote a candidate that `scan` lists.")
@click.option(
    "--evidence",
    metavar="FILE",
    multiple=True,
    help="With --from: the file that was scanned, if `propose` has not stored it.",
)
@click.option(
    "--path",
    "paths",
    metavar="GLOB",
    multiple=True,
    help="Only for these files, from the top of the repository. Repeat as needed.",
)
@llm_options()
@stating_options
@pass_app
def command(
    app: App,
    words: tuple[str, ...],
    candidate: str | None,
    evidence: tuple[str, ...],
    paths: tuple[str, ...],
    project: str | None,
    topics: tuple[str, ...],
    options: StateOptions,
    llm: Choice,
) -> None:
    """State a rule in your own words, as one checked commit.

    It asks if the rule does not say what to do, if it repeats or contradicts an active one, and
    before it evicts one. It warns if AGENTS.md or the like says the same or the opposite by hand.
    A TEXT such as "line_length: 100" is a setting, as with `set`.

    \b
    Examples:
      prefpolicy add "Run the tests before you commit"
      prefpolicy add "Write in the present tense" --path 'docs/**'
      prefpolicy add --from use-pnpm --project web
    """
    if not words and candidate is None:
        raise click.UsageError("Give the rule's TEXT, or --from ID.")
    text, workspace = " ".join(words), app.workspace()
    active, adviser = workspace.policy().rules, adviser_for(app, workspace, llm)
    if not (candidate or paths) and (setting := _as_setting(text, active)):
        key = chosen_key(setting[0], active, anyway=options.anyway)
        rules = stated_settings(key, setting[1], project or GLOBAL, topics)
        state_and_report(workspace, rules, options, adviser)
        return
    if text and not options.anyway and not find_secrets(text):
        is_for_inbox = any(r.action in TRIAGE for r in active) or home_of(workspace.repository)
        text = _with_action(text, possible_actions(text, is_for_inbox=bool(is_for_inbox)), adviser)
    rule = stated_rule(text, project or GLOBAL, topics, [_as_glob(each) for each in paths])
    if candidate:
        found = _rule_from_candidate(workspace, candidate, app.sources(evidence))
        rule = replace(
            found,
            text=rule.text or found.text,
            worded_by=None if text else found.worded_by,
            scope=project or found.scope,
            topics=topics or found.topics,
            paths=rule.paths or found.paths,
        )
    state_and_report(workspace, [rule], options, adviser)


def _as_setting(text: str, active: Sequence[Rule]) -> tuple[str, Value] | None:
    """The key and value of "chapter_length: 3000". "CHANGELOG.md: newest first" is a rule."""
    key, value = assignment_in(text) or ("", "")
    is_set = any(each.key and name_one_thing(key, each.key) for each in active)
    if " " not in value:
        is_setting = is_set or bool(re.match(r"[\w.-]+ *=|[a-z][a-z\d-]*[._]\w", text))
    elif "." in key and is_list_key(key):
        is_setting = True
    else:
        # After a colon, a few words are a value. More are a sentence about a file of that name.
        is_short = re.match(r"[a-z]\w*[._][\w.-]+ *:(?: +\S+){,3}$", text) and not _FILE.search(key)
        is_key = is_set or bool(is_short or re.match(r"\w+[._][\w.-]+ *=", text))
        is_setting = is_key and not may_be_order(value)
    return (key, typed_value([value])) if value and is_setting else None


def _with_action(text: str, actions: Sequence[str], adviser: "Adviser | None") -> str:
    """`text` if it says what to do. Otherwise the person chooses or types a wording that does."""
    is_doubtful = actions or (len(text.split()) <= _FEW_WORDS and not may_be_order(text))
    offered = adviser.wording_for(text) if adviser and is_doubtful else ""
    if not actions and not offered:
        return text
    worded = [f"{text.rstrip('. !')} — {ORDERS[action]}" for action in actions]
    choices = [*filter(None, [offered]), *worded]
    problem = f'"{text}" does not say what the agent is to do.'
    if offered:
        problem += " The first wording is the model's."
    if not terminal.is_interactive():
        commands = "".join(f"\n  prefpolicy add {shlex.quote(each)}" for each in choices)
        raise PolicyError(
            f"{problem} Nothing was changed. Add --anyway to keep it as it is, or say what to do:"
            + commands
        )
    numbered = {str(number): each for number, each in enumerate([*choices, text], 1)}
    terminal.echo("\n  ".join([problem, *(f"{n}  {each}" for n, each in numbered.items())]))
    while True:
        answer = str(click.prompt("A number, or your own wording")).strip()
        if answer in numbered or any(map(str.isalpha, answer)):
            return numbered.get(answer, answer)


def _as_glob(given: str) -> str:
    """`./docs/` stands for `docs/**`."""
    glob = given.strip().replace("\\", "/").removeprefix("./")
    if glob.startswith(("/", "~")) or ".." in glob.split("/") or glob in ("", "."):
        raise click.UsageError(
            f"--path {given!r} must start at the top of the repository, as in 'docs/**'."
        )
    return f"{glob}**" if glob.endswith("/") else glob


def _rule_from_candidate(workspace: Workspace, given: str, files: Sequence[str]) -> Rule:
    """A candidate as a person's own statement, however few its corrections are."""
    candidates = stored_candidates(workspace, read_state(workspace), files)
    candidate = candidates.get(find_id(given, candidates) or "")
    if not candidate:
        raise InputError(
            f"No candidate has the id {given!r}. `prefpolicy scan --all` lists them. "
            "If it came from a file that `propose` has not stored, add --evidence FILE."
        )
    return replace(with_evidence(candidate, today()), basis="explicit")
