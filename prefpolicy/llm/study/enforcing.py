"""The `steps` task: ask what an agent must run or edit to keep a rule, or must not."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.llm.protocol import Answer, Unusable, read_as
from prefpolicy.llm.study.adviser import Adviser
from prefpolicy.llm.study.request import make_request
from prefpolicy.policy.rule import MAX_TEXT, Rule
from prefpolicy.policy.stems import roots_in
from prefpolicy.policy.steps import STOP
from prefpolicy.steps import habits
from prefpolicy.steps.draft import BadDraft, Draft, drafted, unseen_patterns
from prefpolicy.steps.step import Step
from prefpolicy.text.safe import code_span, plural, shorten
from prefpolicy.text.secrets import redact

#: How many commands and globs are sent, besides those that share a word with the rule.
_MOST_COMMANDS, _MOST_GLOBS = 80, 40
_ALWAYS_MEANT = {"git", "gh", "pr"}
_HOOK_SIZE = 2000
_REFUSALS = {"needs_judgement": "needs judgement", "obstacle": "cannot be stated as steps"}
_INSTRUCTIONS = """
RULES has one rule for a coding agent, with the text around it if it stands in a file. COMMANDS \
and EDITS show what agents ran and edited in this project, and how often. HOOKS are its git \
hooks. State the rule so that a program can check it from commands and edited paths alone. A false \
alarm interrupts the agent, so state it only if that is exact.

For a rule that requires something before a command, such as a commit, a push or a pull request:
- `before`: the commands that the rule itself names or means, as in "git commit*". Put none in \
place of another moment.
- `must_run` and `must_edit`: what keeps the rule. Any one entry is enough, so list every way of \
doing it that COMMANDS shows, and commands that include it. If the rule requires several things, \
state only the one that matters most.
- `after_edit` and `after_run`: what makes it due. Give the files for which it matters, and \
leave out those for which it plainly does not, such as documents for a test run.
For a rule that forbids one command or editing some files: `never_run` or `never_edit`, and \
`branch` if it holds only on that branch.

A command is a single one, without variables, `cd`, pipes or quoted text, and `*` in it is any \
text. A path is a glob from the top of the repository. Leave the other fields empty.

If it cannot be stated, say why in one of two fields, and leave all else empty:
- `needs_judgement`: no command or file is meant, or telling when the rule applies takes judgement \
("each fix", "user-facing", "unless I ask").
- `obstacle`: any other reason. It is due at no command ("after each change", "when you are \
done"), a git hook does it already, or the fields above cannot say it.
"""
_EXAMPLE = (
    '{"needs_judgement": "", "obstacle": "", "after_edit": ["**/*.go"], "after_run": [], '
    '"must_run": ["..."], "must_edit": [], "before": ["..."], "never_run": "", "never_edit": "", '
    '"branch": ""}'
)


@dataclass
class _StepsAnswer(Draft):
    needs_judgement: str = ""
    obstacle: str = ""


class Project(NamedTuple):
    """What a draft may draw on."""

    #: From its agents' logs.
    steps: Sequence[Step]
    #: The paths that git tracks.
    files: Sequence[str]
    #: By path, the text of each that sets up a git hook.
    hooks: Mapping[str, str]


def draft_for(rule: Rule, context: str, project: Project, adviser: Adviser) -> Draft | None:
    """None if the model gave none that passes the checks. PolicyError if it finds there is none."""
    said, (steps, files, hooks) = roots_in(f"{rule.sentence} {context}"), project

    def read(answer: Answer) -> Draft:
        given = asdict(read_as(_StepsAnswer, answer))
        for field, fault in _REFUSALS.items():
            if reason := shorten(redact(given.pop(field)), MAX_TEXT):
                raise PolicyError(
                    f'"{rule.sentence}" {fault}, so it stays advice. The model says: {reason}'
                )
        if STOP in given["before"]:
            raise Unusable("drafted steps for the end of a turn, which give too many false alarms")
        draft = Draft(**given)
        try:
            drafted(rule, draft)
        except BadDraft as fault:
            raise Unusable(f"gave a draft that cannot be used: {fault}") from None
        unseen = unseen_patterns(draft, steps, files)
        return _grounded(draft, {each for each in unseen if roots_in(each) - said - _ALWAYS_MEANT})

    commands = _most(habits.commands_in(steps, files), _MOST_COMMANDS, roots_in(rule.sentence))
    globs = _most(habits.edits_in(steps), _MOST_GLOBS, roots_in(rule.sentence))
    what = f"the rule, and the names of {plural(len(commands), 'command')} from the logs,"
    request = make_request(
        "steps",
        _INSTRUCTIONS,
        _EXAMPLE,
        _StepsAnswer,
        rules=[{"text": rule.sentence} | ({"around": redact(context)} if context else {})],
        commands=commands,
        edits=globs,
        hooks=[{"file": path, "text": redact(text)[:_HOOK_SIZE]} for path, text in hooks.items()],
    )
    return adviser.ask(request, what, read, keep=False)


def _grounded(draft: Draft, made_up: set[str]) -> Draft:
    """Each part needs a pattern that the rule or the project shows.

    A reminder names the commands that must run, so none of those may be made up.
    """
    after, must = draft.after_edit + draft.after_run, draft.must_edit + draft.must_run
    for part in (after, must, draft.before, [draft.never_run or draft.never_edit]):
        if part and made_up.issuperset(part):
            raise Unusable(f"named {code_span(part[0])}, which neither the rule nor the logs do")
    return replace(draft, must_run=[each for each in draft.must_run if each not in made_up])


def _most(counts: Counter[str], limit: int, words: set[str]) -> list[dict[str, object]]:
    ranked = counts.most_common()
    related = [each for each in ranked[limit:] if roots_in(each[0]) & words][:limit]
    return [{"text": redact(text), "times": times} for text, times in ranked[:limit] + related]
