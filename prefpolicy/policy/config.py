"""`policy/config.yaml`: the settings that a team shares."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import tzinfo
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta

from prefpolicy.errors import InputError
from prefpolicy.policy import yamlio
from prefpolicy.policy.shapes import ShapeError, as_list, convert

#: The version of the policy's files. A newer one is refused, and never rewritten.
FORMAT = 1
CONFIG_FILE = "config.yaml"
#: How the name of a committed output ends, unless it is given a format.
MARKDOWN = (".md", ".mdc", ".markdown", ".cursorrules")

_TEMPLATE = """\
format: {format}
base: {base} # Rules take effect when they reach this branch.
remote: origin
max_open: 5 # Proposals that each person has open at once.
quote_evidence: true # Let pull requests quote review comments and, if private, rows of tables.
# timezone: Europe/Berlin  # Lets prefpolicy learn your active hours.
# similarity: {{model: none}}  # Never load an embedding model.
"""
#: What git can only read as a branch or a remote, never as an option or a range.
_GIT_NAME = r"\A(?![-./]|.*(?:\.\.|@\{|//|[./]\Z))[^\x00-\x20\x7f~^:?*\[\\]+\Z"
_NAMED_AS_A_BOT = re.compile(r"(?:^|[-_])(?:ro)?bot(?:$|[-_])|\[bot\]$")
_A_ZONE = "a zone name, such as Europe/Berlin"
_A_MAPPING = Meta(description="a mapping of names to values")

_GitName: TypeAlias = Annotated[
    str, Meta(pattern=_GIT_NAME, description="a git name, such as main or origin")
]
_Project: TypeAlias = Annotated[str | None, Meta(description="a project's name, such as shop")]
_Logins: TypeAlias = Annotated[tuple[str, ...], Meta(description="a list of GitHub logins")]


class ConfigError(InputError):
    def __init__(self, path: str, line: int, cause: str) -> None:
        """`line` is 0 if the caller does not have the file's text."""
        super().__init__(f"{path}:{line}: {cause}" if line else f"{path}: {cause}")
        self.line = line
        self.cause = cause


@dataclass(frozen=True)
class CommittedOutput:
    """A tracked file whose lines change in the same commits as the rules."""

    #: The file, from the top of the repository.
    path: Annotated[str, Meta(description="a file's path, such as AGENTS.md")]
    #: How the rules are written. A Markdown file does not need it.
    format: Annotated[str | None, Meta(description="agents or cursor")] = None
    #: The project whose rules go in with the global ones. By default, the config's `project`.
    project: _Project = None
    #: Only the rules that apply to this topic go in.
    topic: Annotated[str | None, Meta(description="a topic, such as testing")] = None
    #: Only the weightiest rules that fit in this many characters go in.
    budget: Annotated[
        Annotated[int, Meta(gt=0)] | None, Meta(description="a whole number above 0")
    ] = None
    #: The agent in whose path-scoped files the rules with `paths` go, in place of the block.
    path_rules: Annotated[
        Literal["claude", "cursor", "copilot"] | None, Meta(description="claude, cursor or copilot")
    ] = None


@dataclass(frozen=True)
class Config:
    #: Rules take effect when they reach this branch.
    base: _GitName = "main"
    #: The remote that `--push` and `--pr` use.
    remote: _GitName = "origin"
    #: How many proposals each person has open at once.
    max_open: Annotated[int, Meta(ge=0, description="a whole number, such as 5")] = 5
    #: Lets pull requests quote review comments and, in a private repository, exports. It also lets
    #: a report in Markdown or HTML quote evidence.
    quote_evidence: Annotated[bool, Meta(description="true or false")] = True
    #: With it, your active hours are learned.
    timezone: Annotated[str | None, Meta(description=_A_ZONE)] = None
    #: Whether 01/02/2026 in an export has the day or the month first, as `--date-order` says.
    date_order: Annotated[Literal["dmy", "mdy"] | None, Meta(description="dmy or mdy")] = None
    #: People whose review comments count, whatever their standing in the repository.
    reviewers: _Logins = ()
    #: Programs whose accounts look like people's. Their review comments never count, and their
    #: closing of a pull request is no dismissal.
    bots: _Logins = ()
    #: Another system's names for columns and values, as `--map` gives them.
    map: Annotated[Mapping[str, str], _A_MAPPING] = field(default_factory=dict)
    #: How sentences are compared by meaning.
    similarity: Annotated[Mapping[Any, Any], _A_MAPPING] = field(default_factory=dict)
    #: This repository's own name as a scope. Its outputs get the global rules and these.
    project: _Project = None
    #: The tracked files whose lines change in the same commits as the rules.
    outputs: Annotated[
        tuple[CommittedOutput, ...], Meta(description="a list, as in [AGENTS.md]")
    ] = ()

    @property
    def zone(self) -> tzinfo | None:
        from zoneinfo import ZoneInfo

        return ZoneInfo(self.timezone) if self.timezone else None


def new_config(base: str) -> str:
    plain = re.fullmatch(r"[a-z][\w/-]*", base) and yamlio.load(base) == base
    return _TEMPLATE.format(format=FORMAT, base=base if plain else json.dumps(base))


def is_inside(path: object) -> bool:
    """Whether `path` can only name one of a repository's own files, on any system."""
    if not isinstance(path, str) or not path.isprintable() or re.search(r"[\\:]", path):
        return False
    return all(part.rstrip(". ").lower() not in ("", ".git", "git~1") for part in path.split("/"))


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
    try:
        config = convert(_spelled_out(document), Config)
        _check_timezone(config)
        for output in config.outputs:
            _check_output(output)
    except ShapeError as error:
        raise ConfigError(path, yamlio.line_of(text, error.field), str(error)) from None
    by_path = {each.path: each for each in config.outputs}
    outputs = (replace(each, project=each.project or config.project) for each in by_path.values())
    return replace(config, outputs=tuple(outputs))


def _spelled_out(document: dict[Any, Any]) -> dict[str, Any]:
    """The settings without their short forms, and with names that YAML read as numbers as text."""
    settings = {str(name): value for name, value in document.items() if value is not None}
    for name, value in settings.items():
        match name, value:
            case "project", str() | int() if not isinstance(value, bool):
                settings[name] = str(value) or None
            case "reviewers" | "bots", str() | list():
                settings[name] = list(map(str, as_list(value)))
            case "map", dict():
                settings[name] = {
                    str(ours): ",".join(map(str, as_list(theirs))) for ours, theirs in value.items()
                }
            case "outputs", list():
                settings[name] = list(map(_spelled_out_output, value))
    return settings


def _spelled_out_output(given: Any) -> dict[str, Any]:
    if not isinstance(given, dict):
        return {"path": given}
    return {
        str(name): str(value) if name in ("project", "topic") else value
        for name, value in given.items()
        if value is not None
    }


def _check_timezone(config: Config) -> None:
    try:
        _ = config.zone
    except (KeyError, ValueError, OSError):
        raise ShapeError("timezone", f"must be {_A_ZONE}") from None


def _check_output(output: CommittedOutput) -> None:
    if not is_inside(output.path):
        problem = "must start at the top of the repository, and have no `..` or `.git`"
        raise ShapeError("outputs.path", problem)
    is_markdown = output.path.lower().endswith(MARKDOWN)
    is_text = output.format in ("agents", "cursor") and not output.path.endswith((".yaml", ".yml"))
    if not is_text and (output.format or not is_markdown):
        problem = "must be agents or cursor. Only Markdown may lack it, and no output can be YAML"
        raise ShapeError("outputs.format", problem)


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


def is_bot(login: str, bots: Iterable[str], people: Iterable[str]) -> bool:
    """Whether a GitHub user is a program. `bots` and `people` are the config's lists."""
    login = login.lower()
    return _is_in(login, bots) or bool(_NAMED_AS_A_BOT.search(login) and not _is_in(login, people))


def _is_in(login: str, listed: Iterable[str]) -> bool:
    return any(login == each.lower().removeprefix("@") for each in listed)
