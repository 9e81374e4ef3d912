import re

import click

from prefpolicy.cli.group import cli
from tests.support.formats import PAGE, SOURCES, formats

#: prefpolicy sets these itself, for the programs that it starts.
INTERNAL = {"PREFPOLICY_RUNNING", "PREFPOLICY_MODEL_CALL"}


def test_the_page_is_current():
    assert PAGE.read_text("utf-8") == formats(), "run `make docs`"


def test_every_command_that_prints_json_is_on_the_page():
    keys = PAGE.read_text("utf-8").partition("## The keys of `--json`")[2]
    context = click.Context(cli)
    printing = {
        name
        for name in cli.list_commands(context)
        if any("--json" in each.opts for each in cli.get_command(context, name).params)
    }
    listed = set(re.findall(r"(?m)^\| `(\w+)", keys))
    assert listed == printing, "run it in tests/support/json_keys.py"


def test_every_variable_of_ours_is_on_the_page():
    source = "".join(path.read_text("utf-8") for path in SOURCES)
    listed = set(re.findall(r"(?m)^\| `(PREFPOLICY_\w+)`", PAGE.read_text("utf-8")))
    read = set(re.findall(r'"(PREFPOLICY_\w+)"', source)) - INTERNAL
    assert listed == read, "give it a comment, as tests/support/formats.py describes"
