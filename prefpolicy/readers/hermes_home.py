"""The layout of a Hermes home. Each named profile, under `profiles/`, is a home too."""

from pathlib import Path

#: The assistant's ledger, and Hermes's own database of chats.
LEDGER, CHATS = Path("workspace", "ledger", "state.db"), Path("state.db")


def homes_in(folder: Path) -> list[Path]:
    """The folder itself, then its profiles."""
    return [folder, *sorted(filter(Path.is_dir, folder.glob("profiles/*")))]


def is_profile(home: Path) -> bool:
    return home.parent.name == "profiles"


def databases_in(folder: Path) -> list[Path]:
    """The ledgers and chats of a home and its profiles. Any other folder has none."""
    # Hermes puts a SOUL.md in every home.
    files = [home / LEDGER for home in homes_in(folder)]
    files += [home / CHATS for home in homes_in(folder) if (home / "SOUL.md").is_file()]
    return list(filter(Path.is_file, files))
