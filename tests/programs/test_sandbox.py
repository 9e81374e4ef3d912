"""The programs are confined, and nothing of theirs outlives a test."""

import json
import os
from pathlib import Path

import pytest

from tests.programs.sandbox import NotConfined, Sandbox, wait_for


def test_there_is_only_loopback_and_nothing_of_this_machines_environment(sandbox):
    links = json.loads(sandbox.run("ip", "-json", "link").stdout)
    assert [link["ifname"] for link in links] == ["lo"]
    assert (
        dict(line.split("=", 1) for line in sandbox.run("env").stdout.splitlines()) == sandbox.env
    )
    assert sandbox.run("bash", "-lc", "echo $PATH").stdout.strip() == str(sandbox.bin)


def test_tmp_is_its_own(sandbox):
    made = sandbox.run("mktemp", "-p", "/tmp").stdout.strip()
    assert not Path(made).exists()


def test_nothing_starts_outside_the_namespaces(sandbox, monkeypatch):
    monkeypatch.setattr(sandbox, "pid", os.getpid())
    with pytest.raises(NotConfined):
        sandbox.run("touch", "started")
    assert not (sandbox.project / "started").exists()


def test_a_detached_process_ends_with_its_sandbox(sandbox, tmp_path):
    with Sandbox(tmp_path) as other:
        other.run("sh", "-c", "setsid sleep 600 </dev/null >/dev/null 2>&1 &")
        (job,) = wait_for(other.detached)
    assert not job.is_running()
