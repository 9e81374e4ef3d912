"""Tell a forge's bots from its people, where the forge takes both for users."""

import re
from collections.abc import Iterable

_NAMED_AS_A_BOT = re.compile(r"(?:^|[-_])(?:ro)?bot(?:$|[-_])|\[bot\]$")


def is_bot(login: str, bots: Iterable[str], people: Iterable[str]) -> bool:
    """`bots` and `people` are the logins that the config lists as such."""
    login = login.lower()
    return _is_in(login, bots) or bool(_NAMED_AS_A_BOT.search(login) and not _is_in(login, people))


def _is_in(login: str, listed: Iterable[str]) -> bool:
    return any(login == each.lower().removeprefix("@") for each in listed)
