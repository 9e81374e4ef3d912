"""Writes docs/commands.md from `--help`. Run `make docs`."""

from pathlib import Path

import click

from prefpolicy.cli.group import SECTIONS, cli

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
_INTRO = """\
# Commands

This page is generated from `--help` by `make docs`.

Results go to standard output; notices and progress go to standard error. An id may be given by a
unique prefix. Tables are plain when piped, or under `NO_COLOR`.

For shell completion, add one line to your shell's start-up file:

| Shell | Line |
|---|---|
| bash | `eval "$(_PREFPOLICY_COMPLETE=bash_source prefpolicy)"` |
| zsh | `eval "$(_PREFPOLICY_COMPLETE=zsh_source prefpolicy)"` |
| fish | `_PREFPOLICY_COMPLETE=fish_source prefpolicy \\| source` |
"""


def reference():
    top = click.Context(cli, info_name="prefpolicy", terminal_width=100, **cli.context_settings)
    parts = [_INTRO, f"```text\n{cli.get_help(top)}\n```\n"]
    for title, names in SECTIONS.items():
        parts.append(f"## {title}\n")
        for name in names:
            command = cli.get_command(top, name)
            text = command.get_help(click.Context(command, top, info_name=name))
            parts.append(f"### {name}\n\n```text\n{text}\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
