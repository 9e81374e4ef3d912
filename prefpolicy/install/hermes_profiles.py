"""Find which of a Hermes home's profiles runs the assistant."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from prefpolicy.errors import InputError
from prefpolicy.install.hermes_job import nightly_job
from prefpolicy.readers.agents.storage import text_of
from prefpolicy.readers.hermes_home import LEDGER, homes_in, is_profile


def assistant_in(folder: Path, preferred: Path | None) -> Path:
    """The assistant's home. Of several it is `preferred`, or else the active profile."""
    homes, name = homes_in(folder), text_of(folder / "active_profile")
    active = next((each for each in homes[1:] if each.name == name), folder)
    found = _assistants(folder) or [active]
    if len(found) == 1:
        return found[0].resolve()
    for home in (preferred, active):
        if home and home.resolve() in map(Path.resolve, found):
            return home.resolve()
    options = "".join(f"\n  {_option(home)}" for home in found)
    raise InputError(f"{folder} has several assistants. Choose one:{options}")


def profile_problems(home: Path) -> Iterator[tuple[str, str]]:
    """The problem and its fix, if `home` has no assistant and another profile has."""
    if is_profile(home) and nightly_job(home):
        return  # Its ledger comes with the first mail.
    found = _assistants(home.parents[1] if is_profile(home) else home)
    if found and home not in found:
        commands = (f"`prefpolicy init --agent hermes {_option(each)}`" for each in found)
        places = " and ".join(map(str, found))
        yield (
            f"This clone is wired to {home}, but the assistant is in {places}.",
            f"Run {' or '.join(commands)}.",
        )


def _assistants(folder: Path) -> list[Path]:
    """The homes that have a ledger or, before there is one, the nightly job."""
    homes = homes_in(folder)
    with_ledger = [each for each in homes if (each / LEDGER).is_file()]
    return with_ledger or list(filter(nightly_job, homes))


def _option(home: Path) -> str:
    return f"--hermes-home {shlex.quote(str(home))}"
