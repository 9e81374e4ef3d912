"""Writes docs/formats.md from the source. Run `make docs`.

Each meaning is the `#:` comment above a field, a constant or an element of a tuple. Tables of the
store and environment variables have no such line, so their comments open with their names:

    #: `$NO_COLOR`: Makes the output at a terminal plain. A line that goes on
    #:   is indented.
"""

import inspect
import re
import sqlite3
from contextlib import closing
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import get_args

from msgspec.inspect import type_info

import prefpolicy
from prefpolicy.policy import config, fields, problem, rule
from prefpolicy.readers import names
from prefpolicy.store import item, tables
from prefpolicy.words.settings import Settings
from tests.support.json_keys import json_keys

PAGE = Path(__file__).parents[2] / "docs" / "formats.md"
SOURCES = sorted(Path(prefpolicy.__file__).parent.rglob("*.py"))
_LIMITS = {
    "policy.rule": "RULE_CAP SETTING_CAP MAX_TEXT",
    "policy.match": "MAX_WILDCARDS",
    "policy.rulefile": "MAX_FILE",
    "policy.yamlio": "MAX_BYTES MAX_ALIASES MAX_DEPTH MAX_NODES",
    "runs.capture": "MAX_TEXT",
    "readers.limits": "MAX_FIELD MAX_LINE MAX_JSON MAX_DEPTH MAX_LABEL MAX_TITLE_ROWS "
    "FREE_EXPANSION MAX_RATIO",
}
_TEMPLATE = """\
# Formats

This page is generated from the source by `make docs`.

## A rule file

`policy/rules/<id>.yaml` holds one rule or setting. A rule needs only `date` and `text`. Comments
and unknown fields survive prefpolicy's edits.

{rule}

### `match`

All the conditions must hold. Case does not matter in a sender, a subject or the like. An unknown
condition is an error.

{match}

These are the tests in `where`. A missing argument fails every test, and a path cannot lead into a
list.

{where}

### `steps`

{steps}

A step has one or both of these fields, and any one of its patterns is enough. `before` takes only
`run`.

{step}

### `evidence`

{evidence}

## The config

`policy/config.yaml` holds the settings that a team shares. Only `format` is required.

{config}

### `outputs`

Each entry is a path, or a mapping with these keys.

{outputs}

### `similarity`

{similarity}

## The codes of `check`

Each problem has a code, and is an error or a warning. Warnings fail the check only with `--strict`.

{codes}

## An export

An export has one event a row. Names are matched whatever their case, spacing and punctuation, and
unknown columns are ignored.

{columns}

{types}

## Limits

{limits}

## The evidence store

Open it with `sqlite3 -readonly .git/prefpolicy/evidence.sqlite3`. `time` and `stored` are seconds
since 1970, and `item_key` and `thread_key` are hashes of an export's ids.

{tables}

An item's `outcome` is one of {outcomes}.

## Environment variables

{variables}

## The keys of `--json`

Each command's first row has its top-level keys. `rules[]` stands for each entry of the list
`rules`. A rule's fields are `id` and those of [a rule file](#a-rule-file). The keys are taken from
real runs on a small repository, so an object that was null there, or a list that was empty, has no
row.

{json}
"""


def _listed(words):
    return ", ".join(f"`{word}`" for word in words)


def _table(header, rows):
    """A Markdown table, without the columns that are empty."""
    columns = [each for each in zip(header, *rows, strict=True) if any(each[1:])]
    head, *body = zip(*columns, strict=True)
    lines = (head, ["---"] * len(head), *body)
    return "\n".join(f"| {' | '.join(x.replace('|', r'&#124;') for x in line)} |" for line in lines)


def _comments(owner):
    """In a module or a class, the comment above each name or string that starts a line."""
    lines, found = [line.strip() for line in inspect.getsourcelines(owner)[0]], {}
    for number, line in enumerate(lines):
        above = list(takewhile(lambda each: each.startswith("#:"), reversed(lines[:number])))
        if above and (name := re.match(r'"?(\w+)', line)):
            found[name[1]] = " ".join(each[2:].strip() for each in reversed(above))
    return found


def _meaning(name, *owners):
    found = [comments[name] for comments in map(_comments, owners) if name in comments]
    assert found, f"Give `{name}` in {owners[0].__name__} a `#:` comment, for docs/formats.md."
    return found[0]


def _labelled(*paths):
    """The names and the words of each comment that opens with names."""
    for path in paths:
        text = re.sub(r"\n *#:   ", " ", Path(path).read_text("utf-8"))
        yield from re.findall(r"#: (`[$\w]+`(?:, `[$\w]+`)*): (.*)", text)


def _fields(record, *first_rows, without=(), defaults=True):
    rows = list(first_rows)
    owners = [each for each in record.__mro__ if each.__module__ == record.__module__]
    for field in (each for each in type_info(record).fields if each.name not in without):
        has_default = defaults and isinstance(field.default, str | int) and field.default != ""
        default = f"`{rule.show_value(field.default)}`" if has_default else ""
        meaning = _meaning(field.name, *owners)
        rows.append((f"`{field.encode_name}`", meaning, _takes(field.type), default))
    return _table(("Name", "Meaning", "Takes", "Default"), rows)


def _takes(kind):
    """The words with which an error says what a field must be, with their example as code."""
    words = (getattr(kind, "extra_json_schema", None) or {}).get("description", "")
    words = words.replace(rule.A_LINE, "one line")
    return re.sub(r"as in ([{\[].*[}\]]|\S+$)", r"as in `\1`", words)


def _columns():
    for name in names._COLUMNS:
        others = (alias for alias, ours in names._ALIASES.items() if ours == name)
        yield f"`{name}`", _listed(others), _meaning(name, names)
    yield _listed(names._ON_REQUEST), "", _meaning("_ON_REQUEST", names)


def _event_types():
    yield from ((f"`{name}`", _meaning(name, names)) for name in names._TYPES)
    yield f"`{names._CREATED}`", _meaning("_CREATED", names)
    yield "Any other", "The item was seen."


def _limits():
    for path, constants in _LIMITS.items():
        module = import_module(f"prefpolicy.{path}")
        for name in constants.split():
            yield f"{getattr(module, name):,}", _meaning(name, module)


def _store_tables():
    with closing(sqlite3.connect(":memory:")) as db:
        tables.create_tables(db)
        for name, meaning in _labelled(tables.__file__):
            columns = db.execute(f"SELECT * FROM {name}").description
            yield name, meaning, _listed(column[0] for column in columns)


def _variables():
    rows = [(x.replace("$", ""), meaning) for x, meaning in _labelled(*SOURCES) if "$" in x]
    return sorted(rows, key=lambda row: ("PREFPOLICY" not in row[0], row[0].strip("`")))


def _json_rows():
    of_rule = ("id", *rule.FIELDS)
    for command, objects in json_keys().items():
        places = {}
        for place, keys in objects.items():
            others = [key for key in keys if key not in of_rule]
            is_rule = len(keys) - len(others) == len(of_rule)
            text = f"A rule's fields, {_listed(others)}".rstrip(", ") if is_rule else _listed(keys)
            places.setdefault(text, []).append(f"`{place}`" if place else "")
        for number, (text, alike) in enumerate(places.items()):
            yield "" if number else f"`{command}`", ", ".join(alike), text


def formats():
    version = ("`format`", _meaning("FORMAT", config), str(config.FORMAT), "")
    codes = [(f"`{code}`", _meaning(code, problem)) for code in get_args(problem.Code)]
    return _TEMPLATE.format(
        rule=_fields(rule.Rule, without=("id", "extra")),
        match=_fields(fields._MatchField),
        where=_fields(fields._Tests, defaults=False),
        steps=_fields(fields._StepsField),
        step=_fields(fields._Pattern),
        evidence=_fields(rule.Support, defaults=False),
        config=_fields(config.Config, version),
        outputs=_fields(config.CommittedOutput),
        similarity=_fields(Settings),
        codes=_table(("Code", "Meaning"), codes),
        columns=_table(("Column", "Other names", "Meaning"), _columns()),
        types=_table(("`event_type`", "Meaning"), _event_types()),
        limits=_table(("At most", "Of"), _limits()),
        tables=_table(("Table", "Holds", "Columns"), _store_tables()),
        outcomes=_listed(get_args(item.Outcome)),
        variables=_table(("Variable", "Meaning"), _variables()),
        json=_table(("Command", "In", "Keys"), _json_rows()),
    )


if __name__ == "__main__":
    PAGE.write_text(formats(), encoding="utf-8")
