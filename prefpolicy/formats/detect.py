"""Tell from a file's content which format it is in, and find every entry that it offers."""

from pathlib import PurePath

from prefpolicy.formats import hermes
from prefpolicy.formats.inert import inert
from prefpolicy.formats.jsonedit import load_object
from prefpolicy.formats.layout import Entry, LayoutError, Part
from prefpolicy.formats.render import infer_format, layout_of
from prefpolicy.policy import yamlio

_MARKDOWN = (".md", ".mdc", ".markdown")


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


def offered(text: str, format: str) -> Part | None:
    """The format's own part of `text` or, in a Markdown file without one, its plain list."""
    part = layout_of(format).read(text)
    if part is None and format == "hermes" and (bullets := hermes.parse_bullets(text)):
        return Part([Entry(inert(one.text), line=one.line, typed=one.text) for one in bullets])
    return part
