"""Find the sentences of a message that its author typed, and did not paste or quote."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from prefpolicy.text.safe import one_line
from prefpolicy.text.sentences import SENTENCE_END

#: In characters. A longer line is taken for a paste.
MAX_LINE = 4000
QUOTED = "QUOTED"

_FENCE = re.compile(r"\s*(`{3,}|~{3,}|\"{3})")
_MACHINE_LINE = re.compile(
    r"""\ {4}(?!\s*[-*•]\ )|\t|\s*(?:
        [>$#|{}<│┃❯⎿●]|@@|@[\w.]+(?:\(|$)|diff\ --git
        |//|/\*|--\ |\+\+\+|\+\s|\[[^\]]{1,40}\]|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d
        |(?:npm|yarn|pnpm)\ (?:WARN|ERR|warn|error)|(?:WARN(?:ING)?|ERROR|INFO|DEBUG|FATAL|FAILED)\b
        |(?i:error|warning|hint|fatal|remote|usage|help|panic|deprecated)(?:\[\w+\]|\ \w+\d)?:
        |[\w.]*(?:Error|Warning|Exception)\b:|Traceback\ |File\ "|at\ \S+\ \(|E\ {2}
        |\S+:\d+(?::\d+)?:|\d+:\d+\ |[A-Z]{1,4}\d{3,4}\b
        |(?:def|class|function|const|let|var)\ \w+\s*[(=:{]
    )""",
    re.X,
)
# What follows one of these, to the end of the message, is somebody else's text.
_FORWARDED = re.compile(
    r"\s*(?:(?:fwd?|from|subject):|-{2,} ?(?:forwarded|original)|begin forwarded|on .{5,80} wrote:"
    r"|dear \w+.{0,30},)",
    re.I,
)
_HANDS_OVER = re.compile(
    r"\b(?:wrote|writes|says?|said|reads?|replied|sent(?: me)?(?: this)?|asked|translat\w+"
    r"|proofread|summari[sz]e|rephrase|reword|rewrite|polish|tighten|fix|check|edit|reply|review"
    r"|tell \w+|here(?:'s| is| are)(?! how i| what i| my (?:rule|pref))|found this|got this"
    r"|output|log|error|message|quote|caption|slogan|tagline|title|transcript"
    r"|tradu\w+|übersetz\w+|переведи|schreibt|écrit|escribi\w+)\b",
    re.I,
)
_OWN_RULE = re.compile(
    r"\b(?:i(?:'ve| have)? (?:\w+ )?(?:said|asked|told)|always|never|when(?:ever)?|every|from now"
    r"|future|going forward|next time|rules?|don'?t|stop|remember|nit|times?|rejected)\b",
    re.I,
)
_COLON = re.compile(r":(?:\s|$)|：")
_QUOTATION = re.compile(
    r"\"[^\"]{1,400}\"|“[^“”]{1,400}”|„[^„“”]{1,400}[“”]|«[^«»]{1,400}»|「[^「」]{1,400}」"
    r"|`[^`]{1,400}`|(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w)){1,400}['’](?!\w)"
)
# What may stand before the words themselves: "@copilot", "[nit]", "Nit (see ...):", "[Image #1]".
_RANK = r"(?:nit(?:pick)?|minor|style|suggestion|optional|must|question|(?:non-)?blocking)"
_LEAD_IN = re.compile(
    rf"(?:@[\w-]+[,:]? +|\[(?:{_RANK}|(?:image|pasted text) #[^\]]{{1,20}})\]:? *"
    rf"|\**{_RANK} ?(?:\((?:[^()]|\([^()]*\))*\))?\**:\** +)+",
    re.I,
)
#: Stands where a paste was.
CUT = "[…]"
_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)])\s+")


class TypedSentence(NamedTuple):
    text: str
    #: `text` with each quotation and code span replaced by `QUOTED`.
    own: str


def paragraphs(message: str) -> Iterator[list[TypedSentence]]:
    """The author's own sentences, a paragraph or list item at a time."""
    for line in _unwrapped(_typed_lines(message)):
        if found := _sentences(_BULLET.sub("", one_line(line))):
            yield found


def without_pastes(message: str) -> str:
    """The message with `CUT` in place of code, logs and quotations, for a language model."""
    lines = (CUT if line is None else line for line in _prose_lines(message))
    kept = (line for line, _ in groupby(filter(None, map(one_line, _unwrapped(lines)))))
    return "\n".join(kept)


def _sentences(line: str) -> list[TypedSentence]:
    """`line` split at the stops that are outside quotations."""
    ends = [found.end() for found in SENTENCE_END.finditer(_blanked(line))]
    parts = (line[a:b].strip() for a, b in zip([0, *ends], [*ends, len(line)], strict=True))
    return [
        TypedSentence(part, _QUOTATION.sub(QUOTED, part).replace("’", "'"))
        for part in parts
        if part
    ]


def _blanked(line: str) -> str:
    return _QUOTATION.sub(lambda found: "_" * len(found[0]), line)


def _typed_lines(message: str) -> Iterator[str]:
    """The message's lines, with those that its author did not type left empty."""
    handed_over = False
    for line in _prose_lines(message):
        if line is None:
            # A log or a code block is the text that "Here is the error:" announced.
            handed_over = False
            yield ""
        elif handed_over and line.strip():
            return
        elif line.strip():
            colon = _handover(line)
            handed_over = colon is not None and not line[colon + 1 :].strip()
            yield line[:colon]
        else:
            yield ""


def _prose_lines(message: str) -> Iterator[str | None]:
    """The message's lines up to any forwarded mail, with None for code, logs and quotations."""
    if len(re.findall(r"(?m)^\[", message)) == 1:  # A log or a transcript tags several lines.
        message = re.sub(r"(?m)^\[[^\W\d]+\] (?=I\b)", "", message)
    for line in _unfenced(message):
        if line is None or len(line) > MAX_LINE:
            yield None
        elif _FORWARDED.match(line):
            return
        else:
            line = line[lead_in.end() :] if (lead_in := _LEAD_IN.match(line)) else line
            yield None if _MACHINE_LINE.match(line) else line


def _unfenced(message: str) -> Iterator[str | None]:
    """The message's lines, with None for each that is in a fence."""
    fence = ""
    for line in message.splitlines():
        if fence:
            fence = "" if line.rstrip().endswith(fence) else fence
            yield None
        elif marker := _FENCE.match(line):
            fence = "" if marker[1] in line[marker.end() :] else marker[1]
            yield None
        else:
            yield line


def _handover(line: str) -> int | None:
    """Where the colon stands in "Translate this: ..." or "The customer wrote: ..."."""
    colon = _COLON.search(_blanked(line))
    if not colon:
        return None
    lead = line[: colon.start()].rpartition(". ")[2]
    return colon.start() if _HANDS_OVER.search(lead) and not _OWN_RULE.search(lead) else None


def _unwrapped(lines: Iterator[str]) -> Iterator[str]:
    """Join the lines of a paragraph that an editor has wrapped."""
    held = ""
    for line in map(str.strip, lines):
        wrapped = 55 <= len(held) < MAX_LINE and (held[-1].isalnum() or held[-1] == ",")
        if wrapped and line[:1].islower():
            held = f"{held} {line}"
            continue
        if held:
            yield held
        held = line
    if held:
        yield held
