"""Check that the committed outputs say what the rule files do."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from prefpolicy.errors import PolicyError
from prefpolicy.outputs.committed import MEND, CommittedFile
from prefpolicy.outputs.edits import read_edits, unedited
from prefpolicy.outputs.formats.base import FormatError, OutputEntry
from prefpolicy.outputs.handwritten import says
from prefpolicy.outputs.path_files import FileContents, PathFiles
from prefpolicy.outputs.unlisted import Unlisted
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.problem import Problem
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import shorten


def check_outputs(
    outputs: Sequence[CommittedOutput], contents: FileContents, policy: Policy
) -> Iterator[Problem]:
    files = []
    for output in outputs:
        try:
            files.append(CommittedFile(output, contents))
        except (PolicyError, FormatError) as error:
            fix = f"Run `{MEND}` once the file, or `outputs` in the config, is mended."
            message = f"No rule reaches this file: {error}. {fix}"
            yield Problem("output", output.path, 1, message)
    for path, line, fault in disagreements(files, contents, policy):
        yield Problem("output", path, line, f"{fault} Run `{MEND}`.")


def check_unlisted(found: Iterable[Unlisted], policy: Policy) -> Iterator[Problem]:
    for each in found:
        block, is_ours = each.file.block, each.holds_any(policy.rules)
        if is_ours or any(block.lines()):
            path = each.file.output.path
            yield Problem(
                "output", path, block.begins, each.fault, "error" if is_ours else "warning"
            )


def disagreements(
    files: Collection[CommittedFile], contents: FileContents, policy: Policy
) -> Iterator[tuple[str, int, str]]:
    """The path, the line number and a message for each difference from the rule files."""
    for file in files:
        yield from ((file.output.path, *each) for each in _in_block(file, policy))
    for path, fault in PathFiles(files, contents, policy.folder).faults(policy):
        yield path, 1, fault


def _in_block(file: CommittedFile, policy: Policy) -> Iterator[tuple[int, str]]:
    if not file.block.has_slots:
        yield 1, "The file lacks the block of slots that rules are delivered in."
        return
    wanted = file.wanted(policy.rules)
    expected = unedited((OutputEntry(file.in_slot(rule)) for rule in wanted.values()), wanted)
    edits = read_edits(file.block.entries(), expected, wanted)
    for kind, entry, rule, *_ in sorted(edits, key=lambda edit: edit.kind != "removed"):
        if kind == "removed" and rule:
            yield file.block.begins, f'The block lacks {rule.id}: "{shorten(rule.sentence, 80)}"'
        elif kind != "kept":
            twice = says(file.block.outside, Rule(id="", text=entry.text))
            fault = "The hand-written part already says" if twice else "No rule in force here says"
            yield entry.line, f'{fault} "{shorten(entry.text, 80)}"'
    for line in file.misplaced(wanted):
        yield line.number, f'This needs one slot of its own: "{shorten(line.words, 80)}"'
