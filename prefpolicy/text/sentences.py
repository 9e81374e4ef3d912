"""Where a typed sentence ends."""

import re

#: The stop and the spaces after it. That of an abbreviation or an ellipsis is no end.
SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[MD][rs])(?<!\bMrs)(?<![.\s])[.!?]{1,9}\s+|[。！？]"
)


def parts_of(line: str) -> list[str]:
    """Its sentences, split again at semicolons, and without their stops."""
    parts = (part.rstrip(".!?;") for each in SENTENCE_END.split(line) for part in each.split("; "))
    return list(filter(None, parts))
