"""Results of mining, kept in the evidence store under a hash of their inputs.

They hold only words that the store or a past rule has, and never leave this machine. `erase` and
`purge` delete them.
"""

import hashlib
import pickle
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import prefpolicy
from prefpolicy.clock import today
from prefpolicy.store.store import Store

Name: TypeAlias = Literal["findings", "mail"]


def cache_key(*inputs: object) -> str:
    """The `repr` of each input must show all that a result depends on."""
    everything = (prefpolicy.__version__, _last_code_change(), today(), inputs)
    return hashlib.sha256(ascii(everything).encode()).hexdigest()


@cache
def _last_code_change() -> float:
    """An install from a clone changes without a new version number."""
    return max(file.stat().st_mtime for file in Path(prefpolicy.__file__).parent.rglob("*.py"))


def load(store: Store, name: Name, key: str) -> Any:
    """None unless the last result under `name` was saved with this `key`."""
    value = store.cached(name, key)
    return pickle.loads(value) if value else None


def save(store: Store, name: Name, key: str, result: object) -> None:
    store.cache(name, key, pickle.dumps(result))


def delete_results(store_path: Path) -> None:
    if store_path.exists():
        with Store.open(store_path) as store:
            for name in get_args(Name):
                store.cache(name, "", b"")
            store.compact()
