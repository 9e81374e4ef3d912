"""Tell from a file's content which format it is in, and find the entries to import from it."""

import re
from pathlib import PurePath

from prefpolicy.outputs.formats.base import Contents, Entry, FormatError
from prefpolicy.outputs.formats.bullets import hermes_entries
from prefpolicy.outputs.formats.jsonedit import load_object
from prefpolicy.outputs.formats.markdown import Document
from prefpolicy.outputs.formats.render import format_named, infer_format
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
    if format_named("agents").read(text) is not None:
        return "cursor" if named == "cursor" else "agents"
    undated = format_named("hermes").read(text) is None
    return "prompt" if undated and format_named("prompt").read(text) is not None else "hermes"


def _json_format(text: str) -> str:
    document = load_object(text)
    if "preferences" in document:
        return "authorclaw"
    if "rules" in document:
        return "json"
    raise FormatError('it has neither AuthorClaw\'s "preferences" nor a list of "rules"')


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


def importable_entries(text: str, format: str) -> Contents | None:
    """The entries in the format's own section or, in Markdown without one, in any list."""
    contents = format_named(format).read(text)
    if contents is None and format == "hermes" and (bullets := hermes_entries(text)):
        contents = Contents(bullets)
    if contents is None or not any(entry.typed for entry in contents.entries):
        return contents
    bans = _bans(Document(text))
    return contents._replace(entries=[_under(bans.get(one.line), one) for one in contents.entries])


def _bans(document: Document) -> dict[int, str]:
    """For the line of each list item under a heading such as "Never", that heading."""
    bans, ban, end = {}, "", 0
    for item in document.items():
        if above := list(filter(None, document.prose[end : item.start])):
            lead = above[-1].strip("#*_: \t")
            ban = lead if _BAN.fullmatch(lead) and " and " not in lead else ""
        bans[item.start + 1], end = ban, item.end
    return bans


def _under(ban: str | None, entry: Entry) -> Entry:
    """Without its heading, an item in a list of things to avoid would say the opposite."""
    if not ban or _NEGATIVE.match(entry.typed):
        return entry
    return entry._replace(typed=f"{ban}: {entry.typed}")
