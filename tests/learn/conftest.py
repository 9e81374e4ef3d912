import json

import pytest

from tests.support.repo import write_csv


@pytest.fixture
def scan(cli, tmp_path):
    """The candidates that `scan` finds in these rows, outside any repository."""

    def scan(rows, *args):
        export = write_csv(tmp_path / "export.csv", rows)
        return json.loads(cli("scan", export, "--json", *args).stdout)["candidates"]

    return scan
