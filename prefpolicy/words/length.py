"""How long a text is to read."""

import re

#: Scripts without spaces have about two characters a word. A long path counts as several words.
_WORD = r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]{1,16}"


def reading_length(text: str) -> int:
    """In words."""
    return len(re.findall(_WORD, text))
