"""Tell from a file's content which format it is in, and find every entry that it offers."""

import re
from pathlib import PurePath

from prefpolicy.outputs.formats.base import Entry, LayoutError, Part
from prefpolicy.outputs.formats.bullets import parse_bullets
from prefpolicy.outputs.formats.escaping import inert
from prefpolicy.outputs.formats.jsonedit import load_object
from prefpolicy.outputs.formats.markdown import find_items, prose, split_lines
from prefpolicy.outputs.formats.render import infer_format, layout_of
from prefpolicy.policy import yamlio

_MARKDOWN = (".md", ".mdc", ".markdown")
_NEGATIVE = re.compile(r"\b(never|avoid|don['’]?ts?|do not|not|no|dislikes?)\b", re.IGNORECASE)
_BAN = re.compile(rf"(\S+ ){{0,3}}{_NEGATIVE.pattern}( \S+){{0,2}}", re.IGNORECASE)


def detect_format(text: str, path: PurePath) -> str:
    named = infer_format(path)
    if text.lstrip().startswith("{") and named != "yaml":
        return _json_format(text)
    if named in ("json", "authorclaw"):
        load_object(text)
    if named == "yaml" or (path.suffix.lower() not in _MARKDOWN and _is_profile(text)):
        return "yaml"
    if layout_of("agents").read(text) is not None:
        return "cursor" if named == "cursor" else "agents"
    undated = layout_of("hermes").read(text) is None
    return "prompt" if undated and layout_of("prompt").read(text) is not None else "hermes"


def _json_format(text: str) -> str:
    document = load_object(text)
    if "preferences" in document:
        return "authorclaw"
    if "rules" in document:
        return "json"
    raise LayoutError('it has neither AuthorClaw\'s "preferences" nor a list of "rules"')


def _is_profile(text: str) -> bool:
    """Whether `text` has sections of settings. A line of prose can pass for YAML too."""
    try:
        document = yamlio.load(text)
    except yamlio.YamlError:
        return False
    return isinstance(document, dict) and any(isinstance(one, dict) for one in document.values())


def is_rule_file(text: str) -> bool:
    """Whether `text` is one file of `policy/rules/`, whose fields would pass for settings."""
    fields = set(re.findall(r"^(\w+):", text, re.MULTILINE))
    return "date" in fields and ("text" in fields or {"key", "value"} <= fields)


def offered(text: str, format: str) -> Part | None:
    """The format's own part of `text` or, in a Markdown file without one, its plain list."""
    part = layout_of(format).read(text)
    if part is None and format == "hermes" and (bullets := parse_bullets(text)):
        part = Part([Entry(inert(one.text), line=one.line, typed=one.text) for one in bullets])
    if part is None or not any(entry.typed for entry in part.entries):
        return part
    bans = _bans(prose(split_lines(text)))
    return part._replace(entries=[_under(bans.get(one.line), one) for one in part.entries])


def _bans(lines: list[str]) -> dict[int, str]:
    """For the line of each list item under a heading such as "Never", that heading."""
    bans, ban, end = {}, "", 0
    for item in find_items(lines, range(len(lines))):
        if above := list(filter(None, lines[end : item.start])):
            lead = above[-1].strip("#*_: \t")
            ban = lead if _BAN.fullmatch(lead) and " and " not in lead else ""
        bans[item.start + 1], end = ban, item.end
    return bans


def _under(ban: str | None, entry: Entry) -> Entry:
    """Without its heading, an item in a list of things to avoid would say the opposite."""
    if not ban or _NEGATIVE.match(entry.typed):
        return entry
    return entry._replace(typed=f"{ban}: {entry.typed}")
