"""`policy/config.yaml`: the settings that a team shares."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import tzinfo
from typing import Any

from prefpolicy.errors import InputError
from prefpolicy.policy import yamlio

FORMAT = 1
CONFIG_FILE = "config.yaml"
#: How the name of a committed output ends, unless it is given a format.
MARKDOWN = (".md", ".mdc", ".markdown", ".cursorrules")

_TEMPLATE = """\
format: {format}
base: {base} # Rules take effect when they reach this branch.
remote: origin
max_open: 5 # Proposals open at once.
quote_evidence: true # Let pull requests quote review comments and, if private, exports.
# timezone: Europe/Berlin  # Lets prefpolicy learn your active hours.
# map: {{sender: From, ignored: archived}}  # Another system's column names and values.
# similarity: {{model: none}}  # Never load an embedding model.
"""
_NOT_A_NAME = re.compile(r"^[-./]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|[./]$|^$")


class ConfigError(InputError):
    def __init__(self, path: str, line: int, cause: str) -> None:
        super().__init__(f"{path}:{line}: {cause}")
        self.line = line
        self.cause = cause


@dataclass(frozen=True)
class CommittedOutput:
    """A tracked file whose lines change in the same commits as the rules."""

    #: From the top of the repository.
    path: str
    format: str | None = None
    project: str | None = None
    topic: str | None = None
    budget: int | None = None
    #: The agent in whose path-scoped files the rules with `paths` go, in place of the block.
    path_rules: str | None = None


@dataclass(frozen=True)
class Config:
    base: str = "main"
    remote: str = "origin"
    max_open: int = 5
    quote_evidence: bool = True
    timezone: str | None = None
    date_order: str | None = None
    reviewers: Sequence[str] = ()
    #: GitHub logins that are programs, though their accounts look like people's.
    bots: Sequence[str] = ()
    map: Mapping[str, str] = field(default_factory=dict)
    similarity: Mapping[str, object] = field(default_factory=dict)
    #: This repository's own name as a scope. Its outputs get the global rules and these.
    project: str | None = None
    outputs: Sequence[CommittedOutput] = ()

    @property
    def zone(self) -> tzinfo | None:
        from zoneinfo import ZoneInfo

        return ZoneInfo(self.timezone) if self.timezone else None


def new_config(base: str) -> str:
    plain = re.fullmatch(r"[a-z][\w/-]*", base) and yamlio.load(base) == base
    return _TEMPLATE.format(format=FORMAT, base=base if plain else json.dumps(base))


def is_git_name(name: object) -> bool:
    """Whether `name` can only be read as a branch or a remote, never as an option or a range."""
    return isinstance(name, str) and not _NOT_A_NAME.search(name)


def _is_timezone(name: object) -> bool:
    import zoneinfo

    try:
        zoneinfo.ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        return False
    return True


def is_inside(path: object) -> bool:
    """Whether `path` can only name one of a repository's own files, on any system."""
    if not isinstance(path, str) or not path.isprintable() or re.search(r"[\\:]", path):
        return False
    return all(part.rstrip(". ").lower() not in ("", ".git", "git~1") for part in path.split("/"))


def _output(given: Any) -> CommittedOutput | None:
    given = given if isinstance(given, dict) else {"path": given}
    known = {each.name: given.get(each.name) for each in fields(CommittedOutput)}
    path, budget = known.pop("path"), known.pop("budget")
    if not is_inside(path) or not (budget is None or (type(budget) is int and budget > 0)):
        return None
    names = {name: str(value) for name, value in known.items() if value is not None}
    output = CommittedOutput(str(path), budget=budget, **names)
    if output.path_rules not in (None, "claude", "cursor", "copilot"):
        return None
    is_markdown = output.path.lower().endswith(MARKDOWN)
    is_text = output.format in ("agents", "cursor") and not output.path.endswith((".yaml", ".yml"))
    return output if is_text or (is_markdown and not output.format) else None


def _expectation(name: str, value: Any) -> str | None:
    """What the setting should have been, if `value` will not do."""
    match name:
        case "base" | "remote" if not is_git_name(value):
            return "a git name, such as main or origin"
        case "max_open" if type(value) is not int or value < 0:
            return "a whole number, such as 5"
        case "quote_evidence" if not isinstance(value, bool):
            return "true or false"
        case "timezone" if not _is_timezone(value):
            return "a zone name, such as Europe/Berlin"
        case "date_order" if value not in ("dmy", "mdy"):
            return "dmy or mdy"
        case "reviewers" | "bots" if not isinstance(value, list | str):
            return "a list of GitHub logins"
        case "map" | "similarity" if not isinstance(value, dict):
            return "a mapping of names to values"
        case "project" if type(value) not in (str, int):
            return "a name, such as shop"
        case "outputs" if not isinstance(value, list) or not all(map(_output, value)):
            return (
                "a list such as `- path: AGENTS.md`. A path starts at the top of the repository "
                "and has no `..` or `.git`. A file that is not Markdown needs a `format`, agents "
                "or cursor. A `budget` is a number, and `path_rules` is claude, cursor or copilot"
            )
    return None


def parse_config(content: bytes, path: str) -> Config:
    """Unknown keys are left for later releases; a newer format is refused."""
    text = yamlio.decode(content)
    try:
        document = yamlio.load(text)
    except yamlio.YamlError as error:
        raise ConfigError(path, error.line, f"not valid YAML: {error}. Fix that line.") from None
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise ConfigError(path, 1, f"this is not a prefpolicy config. It needs `format: {FORMAT}`.")
    if version > FORMAT:
        cause = f"format {version} is newer than this release reads ({FORMAT}). Upgrade prefpolicy."
        raise ConfigError(path, yamlio.line_of(text, "format"), cause)
    names = [each.name for each in fields(Config)]
    settings = {name: document[name] for name in names if document.get(name) is not None}
    for name, value in settings.items():
        if expected := _expectation(name, value):
            raise ConfigError(path, yamlio.line_of(text, name), f"`{name}` must be {expected}.")
    settings["map"] = {
        str(ours): ",".join(map(str, theirs)) if isinstance(theirs, list) else str(theirs)
        for ours, theirs in settings.get("map", {}).items()
    }
    for name in ("reviewers", "bots"):
        logins = settings.get(name, [])
        settings[name] = tuple(map(str, logins if isinstance(logins, list) else [logins]))
    settings["project"] = str(settings.get("project", "")) or None
    outputs = {each.path: each for each in map(_output, settings.get("outputs", ())) if each}
    settings["outputs"] = tuple(
        replace(each, project=each.project or settings["project"]) for each in outputs.values()
    )
    return Config(**settings)


def unknown_keys(text: str) -> Iterator[tuple[str, str]]:
    """Each key of a valid config that nothing reads, with the known name that is nearest to it."""
    document = yamlio.load(text)
    outputs = [each for each in document.get("outputs") or () if isinstance(each, dict)]
    for given, kind in [(document, Config), *((each, CommittedOutput) for each in outputs)]:
        names = sorted({"format", *(each.name for each in fields(kind))})
        for key in map(str, given):
            if key not in names:
                from rapidfuzz import process

                yield key, process.extract(key, names, limit=1)[0][0]
