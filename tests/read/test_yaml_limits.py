"""YAML beyond a limit is refused, with the limit's name."""

import pytest

from prefpolicy.policy import yamlio

NINEFOLD = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))
TEXTS = {
    "20 aliases": f"a0: &a0 x\n{NINEFOLD}",
    "200,000 values": f"a: &a [{'x,' * 2500}]\nb: &b [{'*a,' * 10}]\nc: [{'*b,' * 10}]",
    "50 levels": "".join(f"{' ' * depth}-\n" for depth in range(60)),
    "refers to itself": "&a [*a]",
    "5,000,000 characters": "x" * 5_000_001,
}


@pytest.mark.parametrize("limit", TEXTS)
def test_a_limit(limit):
    with pytest.raises(yamlio.YamlError, match=limit):
        yamlio.load(TEXTS[limit])
