"""Take an export's config into a repository that has one already."""

from typing import Any

from prefpolicy.errors import InputError
from prefpolicy.policy import yamlio
from prefpolicy.policy.config import Config, parse_config
from prefpolicy.policy.text_checks import check_text

#: These describe a repository, not the policy in it.
_LOCAL = ("format", "base", "remote")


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
