"""The skill runs `study` and `propose` in turn, and neither parses again what the other has."""

import os

from tests.support import logs


def test_a_log_that_was_studied_is_not_parsed_again(repo, tmp_path, no_models):
    log = logs.claude(tmp_path, repo.path, 1)
    log.write_text(log.read_text() + '\n{"type": "novelty"}\n')
    os.utime(log, (1e9, 1e9))
    os.utime(repo.path / "policy", (0, 0))  # The repository is older than its log.
    parsed = ["unknown kind" in repo.run(name, log).stderr for name in ("propose", "study") * 2]
    assert parsed == [True, True, False, False]
