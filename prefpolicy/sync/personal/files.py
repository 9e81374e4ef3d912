"""Write a personal policy's files, and take away those that have no rules."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from prefpolicy.errors import PolicyError
from prefpolicy.outputs.files import cause, read_text_file, write_atomically
from prefpolicy.outputs.formats.bullets import BEGIN, END, Block, checksum_of
from prefpolicy.outputs.handwritten import by_hand
from prefpolicy.outputs.loading import text_of
from prefpolicy.outputs.refresh import OutputStatus, Refresh
from prefpolicy.outputs.registry import Output
from prefpolicy.readers.checkouts import common_folder
from prefpolicy.sync.personal import codex, gemini
from prefpolicy.sync.personal.hidden import stop_hiding
from prefpolicy.sync.personal.plan import FilePlan

_EMPTY_BLOCK = re.compile(rf"(?:\r?\n)?{BEGIN}[^\n]*\s*## {Block.title}\s*{END}[^\n]*\n?")


def refresh_files(plan: FilePlan, run: Refresh) -> list[OutputStatus]:
    """The status of each file that stays."""
    results, gone = [], []
    for each in list(_write(plan, run)):
        path = each.output.path
        rules = plan.rules.get(path, ())
        if rules or each.state not in ("current", "written", "missing"):
            results.append(replace(each, holds=tuple(rule.id for rule in rules)))
        elif not run.check:
            run.registry.written.pop(path, None)
            _take_away(path, plan.tops.get(path))
            gone.append(path)
    # The worktrees of a clone share one list of what git ignores.
    lines = {path: (common_folder(top), path.relative_to(top)) for path, top in plan.tops.items()}
    needed = {lines.get(each.output.path) for each in results}
    for path in gone:
        if path in lines and lines[path] not in needed:
            stop_hiding(plan.tops[path], path)
    return results


def _write(plan: FilePlan, run: Refresh) -> Iterator[OutputStatus]:
    paths = [path for path in plan.rules if path not in plan.listed]
    if plan.extensions and not run.check:
        try:
            gemini.switch_on(plan.extensions)
        except (PolicyError, OSError) as error:
            yield OutputStatus(Output(gemini.switches_file(), "json"), "failed", cause(error))
            # An extension that cannot be switched off would be on in every project.
            paths = [path for path in paths if not plan.extensions.get(path)]
    for path in paths:
        rules, project = plan.rules[path], plan.projects.get(path)
        is_known, is_in_checkout = path in run.registry.written, path in plan.tops
        if path.suffix == ".toml":
            yield codex.refresh(Output(path, "prompt", project), rules, check=run.check)
        elif rules or (path.exists() and (is_known or is_in_checkout)):
            if is_in_checkout and not (is_known or run.check) and _is_unedited(text_of(path)):
                path.unlink()  # It has moved with its checkout, or is another policy's.
            output = Output(path, "cursor" if path.suffix == ".mdc" else "agents", project)
            yield from replace(run, create="all").run([output], lambda e: plan.rules[e.path])


def _take_away(path: Path, top: Path | None) -> None:
    """Remove the empty block, and then the file if it is ours and has nothing else."""
    saved = read_text_file(path)
    text = _EMPTY_BLOCK.sub("", saved.text)
    is_ours = top or gemini.is_rules_file(path) or path.name == "prefpolicy.md"
    if not is_ours or by_hand(text).strip():
        write_atomically(path, saved.encode(text))
        return
    path.unlink()
    if gemini.is_rules_file(path):
        gemini.remove_extension(path)
    if top:
        with suppress(OSError):  # The folder holds something else.
            for folder in (each for each in path.parents if top in each.parents):
                folder.rmdir()


def _is_unedited(text: str) -> bool:
    with suppress(PolicyError):
        block = Block().read(text)
        if block and not by_hand(text).strip():
            return block.checksum == checksum_of(block.entries)
    return False
