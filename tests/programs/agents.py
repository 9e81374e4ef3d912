"""One way to drive Claude Code, Codex and Gemini CLI. Each subclass holds what differs."""

import json
import re
import time

import pytest

from tests.programs.sandbox import COPIES, wait_for
from tests.programs.terminal import Terminal

KEY = "dummy-key"
#: Seconds between keys that may have to be pressed again.
_BEAT = 0.4


def only(*names):
    """Mark a test of the `agent` fixture as one for these programs alone."""
    return pytest.mark.parametrize("agent", names, indirect=True)


def program_of(name):
    return COPIES / (f"{name}/bin" if name in ("node", "hermes") else "node_modules/.bin") / name


class Agent:
    name: str
    #: The file that it reads in a project.
    instructions: str
    #: Flags for a terminal, and the words before a prompt without one.
    interactive: tuple[str, ...] = ()
    headless: tuple[str, ...]
    #: Flags with which its shell tool asks nothing, and may write in the project.
    allow_shell: tuple[str, ...]
    #: The answers to choose in the dialogs that it shows at the start.
    consents: tuple[str, ...]
    leave = "/quit"

    def __init__(self, sandbox, model):
        """Put the program on the sandbox's PATH, logged in to `model`, with telemetry off."""
        self.sandbox, self.model = sandbox, model
        self.folder = sandbox.home / f".{self.name}"
        (sandbox.bin / self.name).symlink_to(program_of(self.name))
        self.set_up()

    def start(self, *flags, cwd=None):
        """A conversation in a terminal, with the folder and its hooks trusted."""
        return Conversation(self, *self.interactive, *flags, cwd=cwd)

    def ask(self, prompt, *flags, **options):
        """Run one prompt without a terminal. `options` are those of `Sandbox.run`."""
        return self.sandbox.run(self.name, *self.headless, prompt, *flags, **options)

    def configure(self, **settings):
        """Add to the user's settings.json."""
        path = self.folder / "settings.json"
        before = json.loads(path.read_text()) if path.exists() else {}
        self.sandbox.write(path, json.dumps(before | settings))


class Claude(Agent):
    name, instructions = "claude", "CLAUDE.md"
    interactive, headless = ("--permission-mode", "manual"), ("--permission-mode", "manual", "-p")
    allow_shell = ("--allowedTools", "Bash")
    consents = ("Yes, I trust this folder",)
    leave = "/exit"

    def set_up(self):
        off = ("TELEMETRY", "ERROR_REPORTING", "AUTOUPDATER")
        self.sandbox.env |= {f"DISABLE_{each}": "1" for each in off} | {
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
        }
        state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY]}}
        self.sandbox.write(self.sandbox.home / ".claude.json", json.dumps(state))

    def is_ready(self, screen, folder):
        return re.search(r"─\n❯", screen)

    def log_out(self):
        del self.sandbox.env["ANTHROPIC_API_KEY"]


class Codex(Agent):
    name, instructions = "codex", "AGENTS.md"
    headless = ("exec",)
    allow_shell = ("--sandbox", "workspace-write")
    consents = ("Trust and continue", "Trust all and continue")

    def set_up(self):
        self.sandbox.write(self.folder / "auth.json", json.dumps({"OPENAI_API_KEY": KEY}))
        self.sandbox.write(
            self.folder / "config.toml",
            f'openai_base_url = "{self.model.url}/v1"\n'
            "check_for_update_on_startup = false\n"
            "[analytics]\nenabled = false\n[feedback]\nenabled = false\n"
            "[features]\napps = false\ndaemon_auto_start = false\n",
        )

    def configure(self, top="", tables=""):
        """Add TOML to the user's config.toml: plain keys at its top, and tables at its end."""
        path = self.folder / "config.toml"
        path.write_text(f"{top}\n{path.read_text()}\n{tables}\n")

    def is_ready(self, screen, folder):
        # The prompt is drawn before the dialogs, but the model's name under it only after them.
        return re.search(r"(?s)› Ask Codex.* default · ", screen)

    def log_out(self):
        (self.folder / "auth.json").unlink()


class Gemini(Agent):
    name, instructions = "gemini", "GEMINI.md"
    headless = ("--skip-trust", "-p")
    allow_shell = ("--yolo",)
    consents = ("Trust folder",)

    def set_up(self):
        self.sandbox.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": KEY}
        self.configure(
            security={"auth": {"selectedType": "gemini-api-key"}},
            privacy={"usageStatisticsEnabled": False},
            general={"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        )

    def is_ready(self, screen, folder):
        # The prompt is drawn before the dialog about trust.
        record = self.folder / "trustedFolders.json"
        trusted = json.loads(record.read_text()) if record.exists() else ()
        return any(map(folder.is_relative_to, trusted)) and "Type your message" in screen

    def log_out(self):
        del self.sandbox.env["GEMINI_API_KEY"]


AGENTS = {each.name: each for each in (Claude, Codex, Gemini)}


class Conversation(Terminal):
    """An agent in a terminal. As a context manager, it quits at the end."""

    def __init__(self, agent, *flags, cwd):
        super().__init__(agent.sandbox, agent.name, *flags, cwd=cwd)
        self._agent, self._folder = agent, cwd or agent.sandbox.project
        self._given = set()
        wait_for(self._is_ready, self.screen)

    def _shown(self):
        # Gemini restarts once it is trusted, and leaves the answered dialog on the screen.
        _, restarts, after = self.screen(history=False).rpartition("is restarting")
        return after.partition("Gemini CLI v")[2] if restarts else after

    def _is_ready(self):
        assert self.status() is None, f"It ended:\n{self.screen()}"
        shown = self._shown()
        for consent in self._agent.consents:
            if consent in shown and consent not in self._given:
                self._given.add(consent)
                self.choose(consent)
                return False
        return self._agent.is_ready(shown, self._folder)

    def _press_until(self, key, condition):
        """The programs drop a key that comes just after a paste, or as a dialog opens."""

        def is_done():
            time.sleep(_BEAT)
            return condition() or self.press(key)

        wait_for(is_done, self.screen)

    def _enter(self, is_waiting):
        """Press Enter until what waits for it has gone. A redraw hides it too, for a moment."""

        def has_gone():
            for _ in range(3):
                if is_waiting():
                    return False
                time.sleep(_BEAT)
            return True

        self._press_until("Enter", has_gone)

    def choose(self, option):
        """Wait for a menu with an option that starts with these words, and take that."""
        wait_for(lambda: option in self._shown(), self.screen)
        marked = re.compile(rf"[❯›●] (\d\. )?{re.escape(option)}")
        self._press_until("Down", lambda: marked.search(self._shown()))
        self._enter(lambda: marked.search(self._shown()))

    def send(self, text):
        """Type one line, a prompt or a slash command, and enter it."""

        def is_typed():
            return self.status() is None and text.split()[-1] in self.before_cursor()

        self.type(text)
        wait_for(is_typed, self.screen)
        self._enter(is_typed)

    def say(self, prompt):
        """Send a prompt and wait for the turn to end. Returns its last request to the model."""
        before = len(self._agent.model.turns)
        self.send(prompt)
        return self.wait_for_reply(before)

    def wait_for_reply(self, before):
        """The first request that ends a turn, after the `before` that `model.turns` held."""
        model = self._agent.model
        last = wait_for(
            lambda: next((each for each in model.turns[before:] if each.ending), None), self.screen
        )
        self.wait_for(re.escape(last.ending))
        return last

    def quit(self):
        self.send(self._agent.leave)
        assert self.finish() == 0, self.screen()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if not failure:
            self.quit()
