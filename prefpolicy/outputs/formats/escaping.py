"""Keep a rule's words from acting as instructions to the program that loads a Markdown file."""

import re
import textwrap

from prefpolicy.text.safe import code_span, one_line

WIDTH = 80

_CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)")
# The sign, or a character reference that a Markdown parser turns into it.
_AT = r"(?:@|&(?:#0*64|#[xX]0*40|commat);)"
# Agents inline the file that `@path` names, unless it follows a letter or a digit. After a mail
# address, which a parser may turn into a link, it starts a new text and follows nothing.
_IMPORT = re.compile(rf"\\*(?<![^\W_])(?:[\w.+-]+@[\w.-]+)?{_AT}[^\s\0]*[^\s\0.,;:!?)\]'\"]")
# A tag or a link's target that ends before the next code span, which is masked as NUL.
_CLOSED = re.compile(r"""</?\w(?:[^<>"'\0]|"[^"\0]*"|'[^'\0]*')*>|\]\([^\s()<\\\0]*\)""")
_OPEN_BEFORE_CODE = re.compile(r"<[A-Za-z?!].*\0|<\S*\0|\]\(.*\0")
# In GitHub's dialect, a bare URL takes in the start of a code span. So may `~~`, in marked 15.
_RUNS_INTO_CODE = re.compile(r"(?:://|www\.)[^\s`]*`(?:\S*<|[^\s`]*\s)|~~.*`")
_BRACKETED_ADDRESS = re.compile(r"<((?=[^\s<>]*(?:@|://|www\.))[^\s<>]+)>")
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
    masked = _masked(text)
    if not masked.strip("\0"):
        return text
    imports = [found.span() for found in _IMPORT.finditer(masked)]
    touches_code = any("\0" in masked[max(start - 1, 0) : end + 1] for start, end in imports)
    if "`" in masked or touches_code:
        # A stray backtick would pair with one that we add, and leave the `@path` live.
        return code_span(text)
    quoted = text
    for start, end in reversed(imports):
        quoted = f"{quoted[:start]}`{quoted[start:end]}`{quoted[end:]}"
    return code_span(text) if _IMPORT.search(text) and _may_lose_a_backtick(quoted) else quoted


def _masked(text: str) -> str:
    return _CODE_SPAN.sub(lambda span: "\0" * len(span[0]), text)


def _may_lose_a_backtick(text: str) -> bool:
    """Inside an HTML tag or a link's target, a backtick does not begin a code span."""
    may_close = ">" in text or ")" in text
    is_inside = may_close and _OPEN_BEFORE_CODE.search(_CLOSED.sub("x", _masked(text)))
    return bool(is_inside or _RUNS_INTO_CODE.search(text))


def unescape(text: str) -> str:
    """`text` without the backslashes that `escape` adds. Its backticks are harmless, and stay."""
    for live, escaped in _ESCAPES.items():
        text = text.replace(escaped, live)
    return text


def unformatted(text: str) -> str:
    """`text` without what formatters change: backslashes, emphasis, `<>` around an address."""
    return _BRACKETED_ADDRESS.sub(r"\1", text.replace("\\", "").replace("_", "*"))


def wrap(prefix: str, text: str) -> str:
    """A list item that breaks neither inside a code span nor before what would start a block."""
    glued = _CODE_SPAN.sub(lambda span: span[0].replace(" ", "\0"), text)
    glued = prefix.replace(" ", "\0") + _BLOCK_START.sub("\0", glued)
    lines = textwrap.wrap(
        glued, WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(lines).replace("\0", " ")
