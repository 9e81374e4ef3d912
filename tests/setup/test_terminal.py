import sys

import pytest

from tests.support.exports import propose_one
from tests.support.setup import at_terminal

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal"),
    pytest.mark.usefixtures("no_models"),
]
LEFT = "\x1b[D"


@pytest.mark.skipif(sys.platform == "darwin", reason="libedit does not fill the line in")
def test_review_edits_the_old_text_with_the_arrow_keys(repo):
    propose_one(repo)
    [old] = repo.json("review")["proposals"]
    keys = [("[q]uit", "e\r"), ("Text: Messages", f"{LEFT} at all\r"), ("Scope: global", "\r")]
    at_terminal(repo, ["review"], *keys)
    assert repo.json("show")["rules"][0]["text"] == old["text"][:-1] + " at all."


def test_dismiss_asks_why(repo):
    name = propose_one(repo)
    at_terminal(repo, ["dismiss", name], ("Why:", "I read these on Fridays\r"))
    assert "I read these on Fridays" in repo.run("history").stdout
