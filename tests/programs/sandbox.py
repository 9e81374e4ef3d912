"""Where the real programs run: an empty environment, a temporary home, and no network."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from http.server import ThreadingHTTPServer
from pathlib import Path

import psutil

from tests.conftest import GIT_CONFIG

#: Where .ci/install-agents puts the tests' own copies. No other copy is ever run.
COPIES = Path(os.environ.get("TEST_AGENTS") or Path(__file__).parents[2] / ".test-agents").resolve()
#: Seconds to wait for anything. Only a failing test waits this long.
PATIENCE = 120
#: All that a sandbox takes from the machine's PATH, so that it can find no agent there.
TOOLS = """
    awk base64 basename bash cat chmod cp cut date dirname echo env false find git grep head id ip
    ln ls mkdir mktemp mount mv pgrep printf ps readlink rm sed setsid sh sleep sort tail tee test
    tmux touch tr true uname wc which xargs
"""
_SEARCHED = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"])
#: Anyone but root needs a user namespace to make the others.
_AS_USER = sys.platform == "linux" and os.geteuid() != 0


class NotConfined(Exception):
    pass


def wait_for(condition, describe=str):
    """The first true value of `condition()`. `describe()` explains a failure."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited in vain.\n{describe()}"
        time.sleep(0.05)
    return value


def require_confined(pid):
    """Raise unless the process has a network of its own, with nothing but loopback."""
    if Path(f"/proc/{pid}/ns/net").readlink() == Path("/proc/self/ns/net").readlink():
        raise NotConfined("The sandbox shares this machine's network.")
    rows = Path(f"/proc/{pid}/net/dev").read_text().splitlines()[2:]
    if (interfaces := [row.partition(":")[0].strip() for row in rows]) != ["lo"]:
        raise NotConfined(f"The sandbox has the interfaces {interfaces}.")


class Sandbox(ExitStack):
    """Network, process and mount namespaces. Leaving the `with` ends all that runs in them."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.home, self.project, self.bin, self.tmp = (
            folder / name for name in ("home", "project", "bin", "tmp")
        )
        for each in (self.home, self.project, self.bin, self.tmp):
            each.mkdir()
        for tool in TOOLS.split():
            if found := shutil.which(tool, path=_SEARCHED):
                (self.bin / tool).symlink_to(found)
        (self.bin / "prefpolicy").symlink_to(Path(sys.executable).with_name("prefpolicy"))
        self.write(self.home / ".gitconfig", GIT_CONFIG)
        # A login shell would take the machine's PATH from /etc/profile.
        self.write(self.home / ".profile", f"export PATH='{self.bin}'\n")
        #: The whole environment of what is started from now on.
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "TMPDIR": str(self.tmp),
            "SHELL": str(self.bin / "bash"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "PREFPOLICY_MODEL": "none",
        }

    def __enter__(self):
        self._line, theirs = socket.socketpair()
        namespaces = ["--map-root-user"] * _AS_USER + ["--net", "--pid", "--mount-proc"]
        keeper = [sys.executable, "-I", Path(__file__).with_name("keeper.py")]
        keeper += [self.folder, __file__, sys.prefix, sys.base_prefix, COPIES]
        with theirs:
            unshare = subprocess.Popen(
                [shutil.which("unshare"), *namespaces, "--kill-child", *keeper],
                stdin=theirs,
                env=self.env,
            )
        self.callback(unshare.wait)
        self.callback(self._line.close)
        if not self._line.recv(1):
            self.close()
            raise NotConfined("`unshare` could not make the namespaces. See conftest.py here.")
        self.pid = psutil.Process(unshare.pid).children()[0].pid
        return self

    def serve(self, handler):
        """An HTTP server on the sandbox's loopback, at its `url`. It answers from this process."""
        self._line.sendall(b".")
        server = ThreadingHTTPServer(None, handler, bind_and_activate=False)
        server.socket.close()
        server.socket = socket.socket(fileno=socket.recv_fds(self._line, 1, 1)[1][0])
        server.socket.set_inheritable(False)
        server.url = f"http://127.0.0.1:{server.socket.getsockname()[1]}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        self.callback(server.server_close)
        self.callback(server.shutdown)
        return server

    def run(self, *words, code=0, stdin="", cwd=None, env=None):
        """Run a program, by default in the project, and require its status (None accepts any)."""
        require_confined(self.pid)
        enter = [shutil.which("nsenter", path=_SEARCHED), f"--target={self.pid}"]
        enter += ["--user", "--preserve-credentials"] * _AS_USER + ["--net", "--pid", "--mount"]
        done = subprocess.run(
            [*enter, "env", "-C", cwd or self.project, *map(str, words)],
            input=stdin,
            env=self.env | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )
        assert code in (None, done.returncode), (
            f"{words}: exit {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done

    def detached(self):
        """The running processes whose parent has gone, such as a job that a hook started."""
        found = []
        for process in psutil.Process(self.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += [process] * (not process.name().startswith("tmux"))
        return found

    def wait_for_jobs(self):
        wait_for(lambda: not self.detached(), lambda: str(self.detached()))

    def write(self, path, text):
        """`path` is absolute, or in the project."""
        path = self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path
