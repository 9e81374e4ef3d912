import re
import subprocess
from pathlib import Path

import pytest

from tests.support.reference import PAGE, reference

TOP = Path(__file__).parents[2]
PAGES = [TOP / "README.md", TOP / "CHANGELOG.md", *sorted((TOP / "docs").glob("*.md"))]
MARK = "--- next command ---"


def steps_of(page):
    """Each command in a page's `sh` and `console` blocks, with the output shown for it, if any is.

    A command that needs a server stands in a `bash` block, and is not run.
    """
    blocks = re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    for kind, block in blocks:
        if kind == "console":
            yield from (step.split("\n", 1) for step in re.split(r"(?m)^\$ ", block)[1:])
        else:
            yield block, None


def is_shown(printed, shown):
    """In a page, `…` stands for any output that was cut."""
    parts = (re.escape(part.strip("\n")) for part in shown.split("…"))
    return re.fullmatch(".*".join(parts), printed.strip("\n"), re.S)


@pytest.mark.parametrize("name", ["inbox.md", "approvals.md", "writing.md", "inputs.md"])
def test_the_commands_run_and_print_what_is_shown(name, tmp_path, no_models):
    steps = list(steps_of(TOP / "docs" / name))
    script = "".join(f"{command}\necho '{MARK}'\n" for command, _ in steps)
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(steps) > 3
    for (command, shown), printed in zip(steps, done.stdout.split(MARK), strict=False):
        assert shown is None or is_shown(printed, shown), f"$ {command}{printed}"


def test_the_command_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "run `make docs`"


def test_every_link_leads_somewhere_and_every_page_is_listed():
    linked = set()
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
                anchors = {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}
                assert anchor in anchors, f"{page.name}: {path}#{anchor}"
            if page == PAGES[0]:
                linked.add(target)
    assert set(PAGES[1:]) <= linked


def test_the_architecture_page_names_every_folder_and_only_real_files():
    page, package = (TOP / "docs" / "architecture.md").read_text("utf-8"), TOP / "prefpolicy"
    named = set(re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", page))
    assert [
        name for name in named if not any((top / name).exists() for top in (package, TOP))
    ] == []
    assert {f"{each.parent.name}/" for each in package.glob("*/__init__.py")} <= named
