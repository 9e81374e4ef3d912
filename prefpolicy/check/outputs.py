"""Check that the committed outputs say what the rule files do."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from prefpolicy.outputs.committed import MEND, CommittedFile, open_outputs
from prefpolicy.outputs.files import FileContents
from prefpolicy.outputs.handwritten import says
from prefpolicy.outputs.path_files import PathFiles
from prefpolicy.outputs.unlisted import Unlisted
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.problem import Problem
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import shorten

#: How the message of each problem from `check_outputs` ends.
FIX = f"Run `{MEND}`."


def check_outputs(
    outputs: Sequence[CommittedOutput], contents: FileContents, policy: Policy
) -> Iterator[Problem]:
    files, errors = open_outputs(outputs, contents)
    for path, error in errors.items():
        fault = f"No rule reaches this file: {error}. Mend it, or `outputs` in the config."
        yield Problem("output", path, 1, f"{fault} {FIX}")
    for path, line, fault in disagreements(files.values(), contents, policy):
        yield Problem("output", path, line, f"{fault} {FIX}")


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
    for path, wanted in PathFiles(files, contents, policy.folder).differing(policy).items():
        if wanted:
            words = shorten(wanted.rule.sentence, 80)
            yield path, 1, f'The file should hold {wanted.rule.id} and no other line: "{words}"'
        else:
            yield path, 1, "No rule in force here has this file."


def _in_block(file: CommittedFile, policy: Policy) -> Iterator[tuple[int, str]]:
    if not file.block.has_slots:
        yield 1, "The file lacks the block of slots that rules are delivered in."
        return
    wanted = file.wanted(policy.rules)
    for rule in file.missing(wanted):
        yield file.block.begins, f'The block lacks {rule.id}: "{shorten(rule.sentence, 80)}"'
    for entry in file.strays(wanted):
        twice = says(file.block.outside, Rule(id="", text=entry.text))
        fault = "The hand-written part already says" if twice else "No rule in force here says"
        yield entry.line, f'{fault} "{shorten(entry.text, 80)}"'
    for entry in file.misplaced(wanted):
        yield entry.line, f'This needs one slot of its own: "{shorten(entry.text, 80)}"'
