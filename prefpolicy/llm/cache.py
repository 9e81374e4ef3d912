"""A model's answers, cached outside any repository so that no request is sent twice.

It holds hashes, a model's wordings and where in a message a quote stands. It holds no message.
"""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path


def cache_file() -> Path:
    return user_cache_path("prefpolicy", appauthor=False) / "answers.sqlite3"


def clear_cache() -> None:
    for path in cache_file().parent.glob(f"{cache_file().name}*"):
        path.unlink()


def key_of(*texts: str) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:32]


class Cache:
    """If the file cannot be used, say so once and go on: requests are repeated, nothing is lost."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._path, self._notify, self._is_broken = cache_file(), notify, False

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if not self._is_broken and self._path.exists():
            with self._tolerating(), closing(self._connect()) as db:
                for key in keys:
                    rows = db.execute("SELECT answer FROM answers WHERE key = ?", (key,))
                    found.update((key, json.loads(answer)) for (answer,) in rows)
        return found

    def put(self, answers: Mapping[str, Any]) -> None:
        if self._is_broken:
            return
        with self._tolerating():
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600))
            with closing(self._connect()) as db, db:
                rows = ((key, json.dumps(answer)) for key, answer in answers.items())
                db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", rows)

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, timeout=30)
        db.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer TEXT)")
        return db

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as error:
            self._is_broken = True
            self._notify(
                f"{self._path}: cannot use the cache of answers ({error}), so messages may be "
                "sent again. Delete the file, or check its permissions."
            )
