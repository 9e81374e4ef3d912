"""Results of slow work, kept in the evidence store under a hash of their inputs.

They are JSON, hold only words that the store, a past rule or an instruction file has, and never
leave this machine. `erase` and `purge` delete them.
"""

import hashlib
import json
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar, get_args

import msgspec

import prefpolicy
from prefpolicy.clock import today
from prefpolicy.store.store import Store

#: The results of mining, which `findings.py` saves. A "second" is against another policy's rules.
Mined: TypeAlias = Literal["mail", "others", "pace", "second mail", "second others", "second pace"]
Name: TypeAlias = Literal[Mined, "has calls", "instructions", "output faults", "branches"]
_T = TypeVar("_T")


def cache_key(*inputs: object) -> str:
    """The `repr` of each input must show all that a result depends on."""
    installed = prefpolicy.__version__, _last_code_change()
    return hashlib.sha256(ascii((installed, today(), inputs)).encode()).hexdigest()


@cache
def _last_code_change() -> float:
    """An install from a clone changes without a new version number."""
    walk = os.walk(prefpolicy.__path__[0])  # `Path.rglob` takes twice as long.
    sources = (f"{top}/{name}" for top, _, names in walk for name in names if name.endswith(".py"))
    return max(os.lstat(source).st_mtime for source in sources)


def cached(store: Store, name: Name, key: str, shape: type[_T], compute: Callable[[], _T]) -> _T:
    """The result of `compute`, which runs only if `key` has changed."""
    if text := store.cached(name, key):
        return msgspec.convert(json.loads(text), shape)
    result = compute()
    store.cache(name, key, json.dumps(msgspec.to_builtins(result)))
    return result


def delete_results(store_path: Path) -> None:
    if store_path.exists():
        with Store.open(store_path) as store:
            for name in get_args(Name):
                store.cache(name, "", "")
            store.compact()
