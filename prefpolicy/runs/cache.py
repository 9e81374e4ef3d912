"""Results of slow work, kept in the evidence store under a hash of their inputs.

They are JSON, hold only words that the store, a past rule or an instruction file has, and never
leave this machine. `erase` and `purge` delete them.
"""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias, TypeVar, get_args

import msgspec

import prefpolicy
from prefpolicy.clock import today
from prefpolicy.learn.candidate import Candidate
from prefpolicy.policy.rule import TRIAGE, Rule
from prefpolicy.store.item import Item
from prefpolicy.store.store import Store

Name: TypeAlias = Literal["findings", "mail", "instructions", "output faults", "branches"]
_T = TypeVar("_T")


class Findings(NamedTuple):
    candidates: list[Candidate]
    #: The active learned rules that the person now acts against, each with the reason.
    contradicted: list[tuple[Rule, str]]


class _Saved(msgspec.Struct):
    #: Each without its support, and then that. Mail can be very much, so only its ids are saved.
    candidates: list[tuple[Candidate, list[Item | str]]]
    contradicted: list[tuple[Rule, str]]


def cache_key(*inputs: object) -> str:
    """The `repr` of each input must show all that a result depends on."""
    everything = (prefpolicy.__version__, _last_code_change(), today(), inputs)
    return hashlib.sha256(ascii(everything).encode()).hexdigest()


@cache
def _last_code_change() -> float:
    """An install from a clone changes without a new version number."""
    walk = os.walk(prefpolicy.__path__[0])  # `Path.rglob` takes twice as long.
    sources = (f"{top}/{name}" for top, _, names in walk for name in names if name.endswith(".py"))
    return max(map(os.path.getmtime, sources))


def cached(store: Store, name: Name, key: str, shape: type[_T], compute: Callable[[], _T]) -> _T:
    """The result of `compute`, which runs only if `key` has changed."""
    if text := store.cached(name, key):
        return msgspec.convert(json.loads(text), shape)
    result = compute()
    store.cache(name, key, json.dumps(msgspec.to_builtins(result)))
    return result


def load(store: Store, name: Name, key: str) -> Findings | None:
    """None unless the last result under `name` was saved with this `key`."""
    try:
        saved = msgspec.json.decode(store.cached(name, key), type=_Saved)
    except msgspec.DecodeError:
        return None
    ids = {each for _, support in saved.candidates for each in support if isinstance(each, str)}
    mail = {item.id: item for item in store.view.items(store.items(ids))}
    if len(mail) < len(ids):  # Another process has just changed the store.
        return None
    candidates = [
        replace(candidate, support=tuple(mail[e] if isinstance(e, str) else e for e in support))
        for candidate, support in saved.candidates
    ]
    return Findings(candidates, saved.contradicted)


def save(store: Store, name: Name, key: str, result: Findings) -> None:
    candidates = [
        (replace(each, support=()), [i.id if i.outcome in TRIAGE else i for i in each.support])
        for each in result.candidates
    ]
    # The unknown fields of a rule file can hold YAML that JSON cannot.
    with suppress(TypeError):
        text = msgspec.json.encode(_Saved(candidates, result.contradicted)).decode()
        store.cache(name, key, text)


def delete_results(store_path: Path) -> None:
    if store_path.exists():
        with Store.open(store_path) as store:
            for name in get_args(Name):
                store.cache(name, "", "")
            store.compact()
