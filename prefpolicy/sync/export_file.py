"""An export: a whole policy as one YAML file, from which each file comes back as written."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML

from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.formats.base import FormatError, to_json
from prefpolicy.outputs.formats.markdown import split_lines
from prefpolicy.outputs.formats.profile import load_yaml
from prefpolicy.outputs.parsing import require_safe_id
from prefpolicy.policy import yamlio
from prefpolicy.policy.config import Config, parse_config
from prefpolicy.policy.problem import check_text
from prefpolicy.proposals.journal.journal import Journal

VERSION = 1
MARKER = "prefpolicy_export"

_STEP = "  "
#: These describe a repository, not the policy in it.
_LOCAL = ("format", "base", "remote")


@dataclass(frozen=True)
class Export:
    """The text of each file. Rules and dismissals go by their ids."""

    config: str = ""
    rules: Mapping[str, str] = field(default_factory=dict)
    dismissed: Mapping[str, str] = field(default_factory=dict)


def is_export(text: str) -> bool:
    return re.search(rf"""(?:^|[{{,]\s*)["']?{MARKER}["']? *:""", text, re.MULTILINE) is not None


def dump_export(export: Export) -> str:
    text = f"# A whole policy. `prefpolicy import FILE` restores it.\n{MARKER}: {VERSION}\n"
    if export.config:
        text += _embed("config", export.config)
    for name, files in (("rules", export.rules), ("dismissed", export.dismissed)):
        text += f"{name}:\n" if files else f"{name}: {{}}\n"
        text += _indent("".join(_embed(rule_id, content) for rule_id, content in files.items()))
    return text


def _indent(text: str) -> str:
    return "".join(line if line == "\n" else _STEP + line for line in split_lines(text))


def _embed(name: str, content: str) -> str:
    """A file as YAML, indented with its comments; as a string if that would not give it back."""
    nested = yamlio.dump({name: 0}).replace(": 0\n", ":\n") + _indent(content)
    try:
        # A file with YAML anchors stays a string: they could clash with another file's.
        if content.endswith("\n") and not re.search(r"(?<!\w)&\S", content):
            value = yamlio.load(nested)[name]
            if isinstance(value, dict) and _dedent(split_lines(nested)[1:]) == content:
                return nested
    except yamlio.YamlError:
        pass
    return yamlio.dump({name: content})


def _dedent(lines: list[str]) -> str:
    """The indented lines, without the comments that belong to what follows them."""
    depths = [len(line) - len(line.lstrip(" ")) for line in lines if line.lstrip()[:1] not in "#"]
    margin = " " * min(depths, default=0)
    own = [line for line in lines if line.startswith(margin) or not line.strip()]
    return "".join(line.removeprefix(margin) for line in own)


def load_export(text: str) -> Export:
    document = load_yaml(text)
    version = document.get(MARKER) if isinstance(document, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise FormatError("it was exported by a newer prefpolicy; upgrade to import it")
    if version != VERSION:
        raise FormatError(f"an export has `{MARKER}: {VERSION}` at its top level")
    if unknown := sorted(map(str, document.keys() - {MARKER, "config", "rules", "dismissed"})):
        raise FormatError(f"an export has config, rules and dismissed, but no {unknown[0]!r}")
    parts = _files(text, document)
    return Export(
        parts["config"] if document.get("config") else "",
        *(_folder(name, parts, document) for name in ("rules", "dismissed")),
    )


def _folder(name: str, parts: dict[str, str], document: dict[str, Any]) -> dict[str, str]:
    files = document.get(name) or {}
    if not isinstance(files, dict):
        raise FormatError(f"`{name}` must map each id to its fields")
    return _files(parts[name], files) if files else {}


def _files(text: str, values: dict[Any, Any]) -> dict[str, str]:
    """The text below each key of `text`, which holds `values`."""
    lines = split_lines(text)
    names = [name for name, _ in YAML(typ="safe").compose(text).value]
    starts = [name.start_mark.line for name in names]
    if len(names) != len(values):
        raise FormatError("write out the keys that `<<` merges in")
    files = {}
    for name, value, start, end in zip(
        names, values.values(), starts, [*starts[1:], len(lines)], strict=True
    ):
        files[str(name.value)] = _as_written(_dedent(lines[start + 1 : end]), value)
    return files


def _as_written(content: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    try:
        if to_json(yamlio.load(content)) == to_json(value):
            return content if content.endswith("\n") else f"{content}\n"
    except yamlio.YamlError:
        pass
    return yamlio.dump(value)


def merge_config(own: str, exported: str, place: str) -> tuple[str, list[str]]:
    """The config to commit, and the settings in which it keeps this policy's own choice."""
    there = parse_config(exported.encode(), place)
    for problem in check_text(exported, place):
        raise InputError(f"{place}:{problem.line}: {problem.message}")
    ours, theirs = _choices(own), _choices(exported)
    if not ours and theirs:
        here = parse_config(own.encode(), place)
        local = {name: getattr(here, name) for name in ("base", "remote")}
        return _edit(exported, {k: v for k, v in local.items() if v != getattr(there, k)}), []
    kept = [name for name in theirs if ours.get(name, theirs[name]) != theirs[name]]
    return _edit(own, {name: theirs[name] for name in theirs if name not in ours}), kept


def _choices(config: str) -> dict[str, Any]:
    """The settings that someone changed from their defaults."""
    defaults = vars(Config())
    return {
        name: value
        for name, value in yamlio.load(config).items()
        if name not in _LOCAL and value not in (None, defaults.get(name))
    }


def _edit(config: str, settings: dict[str, Any]) -> str:
    if not settings:
        return config
    document = yamlio.load(config, editable=True)
    document.update(settings)
    return yamlio.dump(document)


def committed_config(workspace: Workspace) -> str:
    name = f"{workspace.base()}:{workspace.config_path}"
    return yamlio.decode(workspace.git.blobs([name])[name])


def new_dismissals(workspace: Workspace, export: Export, name: str) -> dict[str, str]:
    """The export's dismissals that the journal lacks, checked before anything is committed."""
    known = Journal(workspace).dismissed_files()
    new = {rule_id: text for rule_id, text in export.dismissed.items() if rule_id not in known}
    for rule_id, text in new.items():
        require_safe_id(rule_id, name)
        for problem in check_text(text, name):
            raise InputError(f"{name}, dismissal {rule_id}: {problem.message}")
    return new
