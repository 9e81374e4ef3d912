"""Where a typed sentence ends."""

import re

#: The stop and the spaces after it. That of an abbreviation or an ellipsis is no end.
SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[MD][rs])(?<!\bMrs)(?<![.\s])[.!?]{1,9}\s+|[。！？]"
)
