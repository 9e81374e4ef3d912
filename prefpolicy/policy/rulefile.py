"""Read, write and edit `policy/rules/<id>.yaml`."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from prefpolicy.policy import yamlio
from prefpolicy.policy.fields import is_future, parse_field
from prefpolicy.policy.problem import Problem, check_likely_secrets, check_text
from prefpolicy.policy.rule import FIELDS, Rule
from prefpolicy.policy.shapes import ShapeError

#: Characters in a rule file.
MAX_FILE = 64_000
#: How much of one rule file another can share. Git calls it a rename from a half.
MAX_SHARED = 0.4
#: Keeps Prettier from rewriting a rule file, whichever quotes and width a project has set.
UNFORMATTED = "# prettier-ignore\n"
_GIT_CHUNK = 64


def parse_rule(rule_id: str, source: str, path: str) -> tuple[Rule | None, list[Problem]]:
    """The rule, unless no agent should read it, and everything that is wrong with its file."""
    if len(source) > MAX_FILE:
        message = f"The file is over {MAX_FILE:,} characters. A rule is one sentence: shorten it."
        return None, [Problem("format", path, 1, message)]
    try:
        document = yamlio.load(source)
    except yamlio.YamlLimitError as error:
        return None, [Problem("format", path, error.line, f"Refused: {error}. Simplify the file.")]
    except yamlio.YamlError as error:
        message = f"Not valid YAML: {error}. Text with `: ` or ` #` in it needs quotes."
        return None, [Problem("format", path, error.line, message), *check_text(source, path)]
    if not isinstance(document, dict):
        message = "This is not a rule. Write a `date:` line and a `text:` line."
        return None, [Problem("format", path, 1, message), *check_text(source, path)]

    problems = check_text(source, path) or list(_check_escaped(document, source, path))
    given = {name: document[name] for name in FIELDS if document.get(name) is not None}
    if "key" in given and given.get("text") == "":
        del given["text"]
    fields = {}
    for name, value in given.items():
        try:
            fields[name] = parse_field(name, value)
        except ShapeError as error:
            line = yamlio.line_of(source, name)
            problems.append(Problem("date" if name == "date" else "format", path, line, str(error)))
    problems += _check_required(given, path)
    extra = {name: value for name, value in document.items() if name not in FIELDS}
    rule = None if problems else Rule(id=rule_id, **fields, extra=extra)
    if rule:
        words = "\n".join(
            [rule.statement, *_strings([given.get("match"), given.get("steps")]), rule.scope]
        )
        line = yamlio.line_of(source, "value" if rule.is_setting else "text")
        problems += check_likely_secrets(words, path, line)
    if "date" in fields and is_future(fields["date"]):
        message = f"{fields['date']} is in the future. Use the day on which the rule was made."
        problems.append(Problem("date", path, yamlio.line_of(source, "date"), message))
    return rule, problems


def _check_required(given: Mapping[str, Any], path: str) -> Iterator[Problem]:
    if "date" not in given:
        yield Problem("date", path, 1, "The rule has no date. Add `date: YYYY-MM-DD`.")
    if ("key" in given) != ("value" in given):
        yield Problem("format", path, 1, "A setting needs both `key` and `value`. Add the other.")
    elif "key" not in given and "text" not in given:
        yield Problem("format", path, 1, "The rule has no `text`. Say what the agent should do.")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield " ".join(value.splitlines())
    elif isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(each)


def _check_escaped(document: Mapping[Any, Any], source: str, path: str) -> Iterator[Problem]:
    """Quoted YAML can spell with escapes what the file's text does not show."""
    if "\\" in source:
        for name, value in document.items():
            yield from check_text(
                " ".join(_strings(value)), path, yamlio.line_of(source, str(name))
            )


def _inline(value: Any, *, nested: bool = False) -> Any:
    """`value` styled to stay on one line, with every id in quotes."""
    node: CommentedMap | CommentedSeq
    if isinstance(value, Mapping):
        node = CommentedMap(
            (_inline(name, nested=True), _inline(each, nested=True)) for name, each in value.items()
        )
    elif isinstance(value, list | tuple):
        node = CommentedSeq(_inline(each, nested=True) for each in value)
    elif isinstance(value, str) and (
        value[:1].isdigit()
        or not value.isprintable()
        or (nested and (":" in value or "?" in value))  # The C parser refuses these between braces.
    ):
        return DoubleQuotedScalarString(value)
    else:
        return value
    node.fa.set_flow_style()
    return node


def dump_rule(rule: Rule) -> str:
    """A new file for `rule`, without the fields that have their default."""
    default = Rule(id=rule.id)
    changed = (name for name in FIELDS if getattr(rule, name) != getattr(default, name))
    fields = {name: rule.written(name) for name in ("date", *changed)}
    lines = [
        yamlio.dump({name: _inline(value)}) for name, value in {**fields, **rule.extra}.items()
    ]
    return _with_tags(rule, "".join(lines))


def _with_tags(rule: Rule, source: str) -> str:
    """Tag each line, so that git never reads "one rule out, another in" as a rename.

    A rename would make later merges and reverts conflict. Git compares files by their lines, cut
    into chunks of 64 bytes; a chunk with the tag or an evidence id in it is this rule's alone.
    """
    tag = hashlib.sha256(rule.id.encode()).hexdigest()[:6]
    text = UNFORMATTED + "".join(f"{line}  # {tag}\n" for line in source.split("\n") if line)
    filler = f"# {tag} keeps git from taking a similar rule for a rename.\n"
    return text + filler * padding(text, [tag, *rule.cited], filler)


def padding(text: str, marks: Sequence[str], filler: str) -> int:
    """How many `filler` lines make `text` unlike any file that has none of its `marks`."""
    own = [mark.encode() for mark in marks]
    lines = text.encode().splitlines(keepends=True)
    chunks = [
        line[at : at + _GIT_CHUNK] for line in lines for at in range(0, len(line), _GIT_CHUNK)
    ]
    shared = sum(len(chunk) for chunk in chunks if not any(mark in chunk for mark in own))
    missing = shared / MAX_SHARED - sum(map(len, lines))
    return max(math.ceil(missing / len(filler)), 0)


def edit_rule(source: str, **changes: Any) -> str:
    """`source` with fields set, or removed by None. Comments and unknown fields survive."""
    document = yamlio.load(source, editable=True)
    for name, value in changes.items():
        if value is None:
            document.pop(name, None)
        else:
            document[name] = _inline(value)
    return yamlio.dump(document)
