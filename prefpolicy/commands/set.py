import re
from collections.abc import Sequence

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.llm import adviser_for, llm_options
from prefpolicy.cli.stating import chosen_key, state_and_report, stating_options
from prefpolicy.llm.choice import Choice
from prefpolicy.policy.conflict import name_one_thing
from prefpolicy.policy.match import casefold
from prefpolicy.policy.precedence import SECTION_TOPICS
from prefpolicy.policy.rule import GLOBAL, Rule, is_list_key
from prefpolicy.policy.typed_setting import are_bare_words, split_setting, typed_value
from prefpolicy.proposals.plan.stated import StateOptions, stated_settings

#: Put before a value so that Click does not take it for an option. No argument can hold it.
_SHIELD = "\0"
_OPTION = r"(?s)--(?:[a-z][\w-]*(?:=.*)?)?"


class _SetCommand(click.Command):
    """Takes `-5` and `- item` as values. `--word` stays an option, as it may be a misspelt one."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        names = {name for each in options for name in each.opts}
        valued = {name for each in options if not each.is_flag for name in each.opts}
        shielded = [
            word
            if word in names or before in valued or re.fullmatch(_OPTION, word)
            else _SHIELD + word
            for before, word in zip(["", *args], args, strict=False)
        ]
        try:
            return super().parse_args(ctx, shielded)
        except click.NoSuchOption as error:
            message = f"{error.format_message()} If it is the value, put -- before it."
            raise click.UsageError(message, ctx) from None


@click.command("set", cls=_SetCommand)
@click.argument("words", metavar="KEY VALUE...", nargs=-1)
@llm_options()
@stating_options
@pass_app
def command(
    app: App,
    words: tuple[str, ...],
    project: str | None,
    topics: tuple[str, ...],
    options: StateOptions,
    llm: Choice,
) -> None:
    """State a setting, or a new value for one, as one checked commit.

    An = or a : may follow KEY, and a unique ending names a key that is set already. A number, true
    or false keeps its type; double quotes within the value make it text. Commas or [a, b] make a
    list, and so do several words after a plural key. A key that ends in always or never gains an
    item each time.

    \b
    Examples:
      prefpolicy set code.line_length 100
      prefpolicy set commit_style = conventional commits
      prefpolicy set code.never "wildcard imports" --project web
      prefpolicy set section_topics.code testing review
    """
    key, values, is_assigned = split_setting([w.removeprefix(_SHIELD) for w in words] or [""])
    if not re.search(r"\w", key) or not values:
        raise click.UsageError("Give a key and a value, as in: prefpolicy set code.indent 2")
    workspace = app.workspace()
    active = workspace.policy().rules
    named = (f"{key}_{values[0]}" if values[1:] and not is_assigned else key, key)
    longer, short = (any(r.key and name_one_thing(each, r.key) for r in active) for each in named)
    if longer and not short:  # `set chapter length 5000`, where `chapter_length` is set.
        key, values, is_assigned = split_setting([named[0], *values[1:]])
    key = chosen_key(key, active, anyway=options.anyway)
    if are_bare_words(values) and not _is_list(key, values, active, is_assigned):
        values = [" ".join(values)]
    rules = stated_settings(key, typed_value(values), project or GLOBAL, topics)
    state_and_report(workspace, rules, options, adviser_for(app, workspace, llm))


def _is_list(key: str, words: Sequence[str], active: Sequence[Rule], is_assigned: bool) -> bool:
    """Whether unquoted words are several values, as in `genres noir crime`, or one."""
    key = casefold(key)
    if key.startswith(SECTION_TOPICS):
        return True
    for old in (each for each in active if each.is_sole_value and casefold(each.key or "") == key):
        return isinstance(old.value, list)
    if is_assigned or not (is_list_key(key) or re.search("[^su]s$", key)):
        return False
    if terminal.is_interactive():
        return not click.confirm(f'Is "{" ".join(words)}" one value?')
    terminal.tip(f"Taking these as {len(words)} values. Put quotes around words that are one.")
    return True
