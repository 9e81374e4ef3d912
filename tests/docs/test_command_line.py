import os
import subprocess

from prefpolicy import __version__
from tests.support.exports import corrections
from tests.support.repo import write_csv


def installed(*args, **env):
    done = subprocess.run(["prefpolicy", *args], capture_output=True, env=os.environ | env)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def test_version():
    assert installed("--version").split()[-1] == __version__


def test_shell_completion_offers_commands():
    words = {"COMP_WORDS": "prefpolicy pro", "COMP_CWORD": "1"}
    assert installed(_PREFPOLICY_COMPLETE="bash_complete", **words).split() == ["plain,propose"]


def test_a_pipe_gets_plain_utf8_in_any_locale(tmp_path):
    export = write_csv(tmp_path / "export.csv", corrections("日本語@example.com"))
    table = installed("-C", tmp_path, "scan", export, LC_ALL="C", PYTHONUTF8="0")
    assert "日本語@example.com — the user" in table and "\x1b" not in table


def test_a_command_outside_a_policy_says_how_to_get_one(cli):
    assert "prefpolicy init" in cli("show", code=2).stderr
