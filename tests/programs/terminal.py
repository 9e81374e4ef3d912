"""A program in tmux, inside a sandbox."""

import itertools
import re

from tests.programs.sandbox import wait_for

_NUMBERS = itertools.count()


class Terminal:
    def __init__(self, sandbox, *words, cwd=None):
        # Each has its own server, which takes the sandbox's environment as it is now.
        self._sandbox, self._socket = sandbox, sandbox.folder / f"tmux{next(_NUMBERS)}"
        # tmux sometimes misses an exit status, so a shell writes it down.
        self._status = self._socket.with_suffix(".status")
        self._status.touch()
        self._tmux(
            *("set", "-g", "remain-on-exit", "on", ";"),
            *("new-session", "-d", "-x", 200, "-y", 60, "-c", cwd or sandbox.project),
            *("sh", "-c", 'trap : INT; "$@"; echo $? >"$0"', self._status, *words),
        )

    def _tmux(self, *words, **options):
        tmux = ("tmux", "-u", "-f", "/dev/null", "-S", self._socket)
        return self._sandbox.run(*tmux, *words, **options).stdout

    def screen(self, history=True):
        """What is shown, after what has scrolled away."""
        return self._tmux("capture-pane", "-p", "-J", *("-S", "-") * history).rstrip()

    def before_cursor(self):
        """The start of the line on which the cursor is."""
        shown = self._tmux("display", "-p", "#{cursor_y} #{cursor_x}", ";", "capture-pane", "-p")
        place, *lines = shown.split("\n")
        row, column = map(int, place.split())
        return lines[row][:column]

    def wait_for(self, pattern):
        """The match, once a regular expression is on the screen."""

        def found():
            has_ended = self.status() is not None
            match = re.search(pattern, self.screen())
            assert match or not has_ended, f"It ended without {pattern!r}:\n{self.screen()}"
            return match

        return wait_for(found, lambda: f"No {pattern!r} in:\n{self.screen()}")

    def type(self, text):
        self._tmux("load-buffer", "-", ";", "paste-buffer", "-d", "-p", stdin=text)

    def press(self, *keys):
        """Keys as tmux names them: y, Enter, Down, C-c."""
        self._tmux("send-keys", *keys)

    def status(self):
        """The exit status, or None while the program runs."""
        written = self._status.read_text()
        return int(written) if written else None

    def finish(self):
        """Wait for the program to exit, and give its status. The screen can still be read."""
        wait_for(lambda: self.status() is not None, self.screen)
        return self.status()

    def close(self):
        """As when a person closes the window."""
        self._tmux("kill-server")
