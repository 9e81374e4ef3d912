"""Keep a rule's words from acting as instructions to the program that loads a Markdown file."""

import re
import textwrap

from prefpolicy.text.safe import code_span, one_line

WIDTH = 80

_CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)")
# Agents inline the file that `@path` names, unless it follows a letter or a digit.
_IMPORT = re.compile(r"\\*(?<![^\W_])@[^\s\0]*[^\s\0.,;:!?)\]'\"]")
_BLOCK_START = re.compile(r" (?=[-+*=_•–]+(?: |$)|[#><|]|\d+[.)](?: |$)|```|~~~|-\[)")
_RULER = re.compile(r"[-*_ ]+")
_ESCAPES = {"<!--": r"<\!--", "-->": r"--\>", "prefpolicy:end": r"prefpolicy\:end"}
_ESCAPES["prefpolicy:begin"] = r"prefpolicy\:begin"


def escape(text: str) -> str:
    """`text` on one line, with no live `@path` and no comment. A second pass changes nothing."""
    text = one_line(text)
    for live, escaped in _ESCAPES.items():
        text = text.replace(live, escaped)
    if _RULER.fullmatch(text):
        return code_span(text)
    masked = _CODE_SPAN.sub(lambda span: "\0" * len(span[0]), text)
    imports = [found.span() for found in _IMPORT.finditer(masked)]
    touches_code = any("\0" in masked[max(start - 1, 0) : end + 1] for start, end in imports)
    if "`" in masked or touches_code:
        # A stray backtick would pair with one that we add, and leave the `@path` live.
        return code_span(text)
    for start, end in reversed(imports):
        text = f"{text[:start]}`{text[start:end]}`{text[end:]}"
    return text


def unescape(text: str) -> str:
    """`text` without the backslashes that `escape` adds. Its backticks are harmless, and stay."""
    for live, escaped in _ESCAPES.items():
        text = text.replace(escaped, live)
    return text


def unformatted(text: str) -> str:
    """`text` without what formatters change: backslashes, and the sign used for emphasis."""
    return text.replace("\\", "").replace("_", "*")


def wrap(prefix: str, text: str) -> str:
    """A list item that breaks neither inside a code span nor before what would start a block."""
    glued = _CODE_SPAN.sub(lambda span: span[0].replace(" ", "\0"), text)
    glued = prefix.replace(" ", "\0") + _BLOCK_START.sub("\0", glued)
    lines = textwrap.wrap(
        glued, WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(lines).replace("\0", " ")
