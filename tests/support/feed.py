"""Flat exports, and what the store makes of them."""

import csv
import io
import json

import pytest

from prefpolicy.readers.ingest import ingest
from prefpolicy.readers.options import ReadOptions
from prefpolicy.store.store import Store


def row(number, event_type="ignored", sender="ci@example.com", **fields):
    """A row about item `number`, dated that many days after 12 August 2026."""
    return {
        "id": number,
        "ts": f"2026-08-{number % 18 + 12}T09:15:30Z",
        "event_type": event_type,
        "actor": "user",
        "item_id": f"o{number}",
        "subject": f"Build {number} passed",
        "sender": sender,
        **fields,
    }


def as_csv(rows, **dialect):
    text = io.StringIO()
    columns = list(dict.fromkeys(name for each in rows for name in each))
    writer = csv.DictWriter(text, columns, **{"lineterminator": "\n"} | dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_lines(rows):
    return "".join(json.dumps(each) + "\n" for each in rows)


def without(rows, *names):
    return [{name: each[name] for name in each if name not in names} for each in rows]


def counts(intake):
    return intake.rows, intake.corrections, intake.new, intake.skipped


class Feed:
    """Writes exports into a folder and reads them into one store."""

    def __init__(self, folder, store):
        self.folder, self.store, self.notices = folder, store, []

    def write(self, content, name="export"):
        """`content` is bytes, text, or rows to be written as CSV."""
        content = as_csv(content) if isinstance(content, list) else content
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.folder / name

    def paths(self, *paths, **options):
        names = list(map(str, paths))
        return ingest(self.store, names, ReadOptions(**options), notify=self.notices.append)

    def __call__(self, content, **options):
        return self.paths(self.write(content), **options)

    def alone(self, content, **options):
        """The items of this export in a store of its own, without their origins."""
        with Store.scratch() as store:
            other = Feed(self.folder, store)
            other.notices = self.notices
            other(content, **options)
            return [item._replace(origin="") for item in store.timeline()]

    @property
    def corrected(self):
        return self.store.evidence().corrected

    @property
    def outcomes(self):
        return sorted(item.outcome for item in self.store.timeline())


@pytest.fixture
def feed(tmp_path):
    with Store.scratch() as store:
        yield Feed(tmp_path, store)
