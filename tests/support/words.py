"""Exports of things that a person said or rewrote, and what the commands make of them."""

import json

import pytest

from tests.support.repo import write_csv


def said(*texts, event_type="correction", **fields):
    return [{"event_type": event_type, "text": text, **fields} for text in texts]


def chat(*texts, **fields):
    return said(*texts, event_type="message", **fields)


def export(folder, rows):
    """Each row gets an id and an hour of its own, unless it has them."""
    filled = [
        {"id": number, "ts": f"2026-03-{number // 24 + 1:02}T{number % 24:02}:00:00Z"}
        | {"actor": "user", **row}
        for number, row in enumerate(rows, 1)
    ]
    return write_csv(folder / "export.csv", filled)


def candidates(run, *args):
    return json.loads(run(*args, "--json").stdout)["candidates"]


def summary(found):
    return sorted((each["status"], each["count"], each["text"]) for each in found)


@pytest.fixture
def scan(cli, tmp_path, no_models):
    """The candidates for some rows, outside a repository."""
    return lambda rows: candidates(cli, "scan", export(tmp_path, rows))


@pytest.fixture
def propose(repo, tmp_path, no_models):
    """The candidates after proposing from some rows in `repo`."""
    return lambda rows: candidates(repo.run, "propose", export(tmp_path, rows))
