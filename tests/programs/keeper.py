"""The first process of a sandbox. When it exits, the kernel ends every other process there.

Its standard input is a socket to the test. Over that it hands out listening sockets, which stay
in the sandbox's network, so the test can serve the programs inside without joining them.
"""

import signal
import socket
import subprocess

subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Leave no zombies: orphans become our children.

with socket.socket(fileno=0) as test:
    test.sendall(b".")
    while test.recv(1):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            socket.send_fds(test, [b"."], [listener.fileno()])
