"""Codex reads a project's personal rules from `developer_instructions` in .codex/config.toml."""

import json
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from prefpolicy.outputs.files import cause, write_atomically
from prefpolicy.outputs.formats.render import render
from prefpolicy.outputs.loading import text_of
from prefpolicy.outputs.refresh import OutputStatus
from prefpolicy.outputs.registry import Output
from prefpolicy.policy.rule import Rule
from prefpolicy.readers.agents.places import users_folder
from prefpolicy.readers.checkouts import main_checkout
from prefpolicy.readers.json_fields import part

CONFIG_FILE = ".codex/config.toml"
_MARK = "# prefpolicy rewrites the next line from your personal rules."
_OUR_LINES = re.compile(rf"{re.escape(_MARK)}\r?\ndeveloper_instructions = .*\n?")


def has_our_lines(path: Path) -> bool:
    return bool(_OUR_LINES.search(text_of(path)))


def reads_config_in(top: Path) -> bool:
    """False also if the file has settings of the user's.

    Those must not be hidden from git, which overwrites an ignored file without a word.
    """
    if _OUR_LINES.sub("", text_of(top / CONFIG_FILE)).strip():
        return False
    with suppress(ValueError):
        config = tomllib.loads(text_of(users_folder("codex") / "config.toml"))
        projects = (part(part(config, "projects"), str(e)) for e in (top, main_checkout(top)))
        is_trusted = any(each.get("trust_level") == "trusted" for each in projects)
        # A project's value would replace the user's own.
        return is_trusted and "developer_instructions" not in config
    return False


def refresh(output: Output, rules: Sequence[Rule], *, check: bool) -> OutputStatus:
    before = text_of(output.path)
    words = json.dumps(render(rules, "prompt").text, ensure_ascii=False)
    ours = f"{_MARK}\ndeveloper_instructions = {words}\n" if rules else ""
    text = ours + _OUR_LINES.sub("", before)
    if text == before or check:
        return OutputStatus(output, "current" if text == before else "stale")
    try:
        write_atomically(output.path, text.encode())
    except OSError as error:
        return OutputStatus(output, "failed", cause(error))
    return OutputStatus(output, "written")
