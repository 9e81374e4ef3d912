"""Cleaning a whole column gives what cleaning each value gives."""

import random

from prefpolicy.readers.fields import identifier, identifiers, label, labels

PARTS = (
    *("Build", "41", "passed", "7.0", "NULL", "-", " ", "  ", "\t", "\n", "\0", "é", "e\u0301"),
    *("=?utf-8?q?caf=C3=A9?=", "\x1b[1m", "x" * 2001, "Password: hunter2", "mysql -phunter2"),
    *("4111 1111", " 1111 1111", "4111 1111 1111 1111", "ghp_" + "aB3dE5fG7" * 4, "PIN: 4821"),
)


def test_a_column_is_cleaned_as_its_values_are():
    chance = random.Random(1)
    for _ in range(600):
        column = ["".join(chance.choices(PARTS, k=chance.randrange(3))) for _ in range(3)]
        assert list(labels(column)) == list(map(label, column))
        assert list(identifiers(column)) == list(map(identifier, column))
