"""Check that the committed outputs say what the rule files do."""

from collections.abc import Iterator, Mapping, Sequence

from prefpolicy.errors import PolicyError
from prefpolicy.outputs.committed import MEND, Committed
from prefpolicy.outputs.formats.base import FormatError
from prefpolicy.outputs.handwritten import says
from prefpolicy.policy.config import CommittedOutput
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.problem import Problem
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import shorten


def check_outputs(
    outputs: Sequence[CommittedOutput], contents: Mapping[str, bytes | None], policy: Policy
) -> Iterator[Problem]:
    """In `contents`, a file that does not exist is empty and a link is None."""
    for output in outputs:
        try:
            file = Committed(output, contents[output.path])
        except (PolicyError, FormatError) as error:
            fix = f"Run `{MEND}` once the file, or `outputs` in the config, is mended."
            message = f"No rule reaches this file: {error}. {fix}"
            yield Problem("output", output.path, 1, message)
        else:
            for line, fault in disagreements(file, policy):
                yield Problem("output", output.path, line, f"{fault} Run `{MEND}`.")


def disagreements(file: Committed, policy: Policy) -> Iterator[tuple[int, str]]:
    """Each with the number of its line."""
    if not file.block.has_slots:
        yield 1, "The file lacks the block of slots that rules are delivered in."
        return
    wanted = file.wanted(policy.rules)
    for rule in file.missing(wanted):
        yield file.block.begins, f'The block lacks {rule.id}: "{shorten(rule.sentence, 80)}"'
    for _, line in file.strays(wanted):
        twice = says(file.block.outside, Rule(id="", text=line.words))
        fault = "The hand-written part already says" if twice else "No rule in force here says"
        yield line.number, f'{fault} "{shorten(line.words, 80)}"'
    for line in file.misplaced(wanted):
        yield line.number, f'This needs one slot of its own: "{shorten(line.words, 80)}"'
