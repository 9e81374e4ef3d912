"""The first process of a sandbox. When it exits, the kernel ends every other process there.

Its standard input is a socket to the test. Over that it hands out listening sockets, which stay
in the sandbox's network, so the test can serve the programs inside without joining them.
Its arguments are the paths that must stay visible when it makes a new /tmp.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

# Codex keeps its sockets in /tmp whatever TMPDIR says, where it would meet the developer's own.
paths = [Path(each).resolve() for each in sys.argv[1:]]
kept = {Path(*path.parts[:3]) for path in paths if path.is_relative_to("/tmp")}
handles = {folder: os.open(folder, os.O_PATH) for folder in kept}
mount = Path(shutil.which("mount")).resolve()  # PATH may be under /tmp.
subprocess.run([mount, "-t", "tmpfs", "tmpfs", "/tmp"], check=True)
for folder, handle in handles.items():
    folder.mkdir()
    bind = [mount, "--no-canonicalize", "--rbind", f"/proc/self/fd/{handle}", folder]
    subprocess.run(bind, check=True, pass_fds=[handle])

subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Leave no zombies: orphans become our children.

with socket.socket(fileno=0) as test:
    test.sendall(b".")
    while test.recv(1):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            socket.send_fds(test, [b"."], [listener.fileno()])
