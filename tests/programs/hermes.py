"""The real Hermes, with an assistant in a named profile and a channel for its jobs' results."""

import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from tests.programs.agents import KEY, program_of
from tests.programs.sandbox import wait_for
from tests.programs.terminal import Terminal

PROFILE = "assistant"


class Hermes:
    def __init__(self, sandbox, model):
        self.sandbox, self.model = sandbox, model
        self.home = sandbox.home / ".hermes/profiles" / PROFILE
        channel = sandbox.serve(_Channel)
        #: The messages that reached the person.
        self.delivered = channel.messages = []
        (sandbox.bin / "hermes").symlink_to(program_of("hermes"))
        settings = {
            "model": {"provider": "custom", "default": "mock", "context_length": 200_000}
            | {"base_url": f"{model.url}/v1", "api_key": KEY},
            # What it does by default in a container.
            "terminal": {"home_mode": "profile"},
            # These would download programs, or report on use.
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            "computer_use": {"cua_telemetry": False},
        }
        sandbox.write(sandbox.home / ".hermes/config.yaml", json.dumps(settings))
        sandbox.run("hermes", "profile", "create", PROFILE, "--no-alias", "--no-skills")
        sandbox.write(self.home / "config.yaml", json.dumps(settings))
        sandbox.write(
            self.home / ".env",
            f"NTFY_SERVER_URL={channel.url}\nNTFY_TOPIC=mine\nNTFY_HOME_CHANNEL=mine\n",
        )

    def run(self, *words):
        return self.sandbox.run("hermes", "-p", PROFILE, *words, cwd=self.sandbox.home)

    @contextmanager
    def chat(self):
        chat = Chat(self)
        yield chat
        chat.send("/quit", until="")
        assert chat.finish() == 0

    def schedule(self, name, skill, text):
        """Add a job with a skill of its own. As in the assistant, its results go to no chat."""
        self.sandbox.write(
            self.home / "skills" / skill / "SKILL.md",
            f"---\nname: {skill}\ndescription: For the job {name}.\n---\n\n{text}\n",
        )
        options = ("--name", name, "--skill", skill, "--deliver", "local")
        self.run("cron", "create", "30 4 * * *", "Follow the skill.", *options)

    def job(self, name):
        jobs = json.loads((self.home / "cron/jobs.json").read_text())["jobs"]
        return next(job for job in jobs if job["name"] == name)

    def run_job(self, name):
        self.run("cron", "run", self.job(name)["id"])


class Chat(Terminal):
    def __init__(self, hermes):
        super().__init__(hermes.sandbox, "hermes", "-p", PROFILE, cwd=hermes.sandbox.home)
        self._model = hermes.model

    def send(self, text, until=None):
        """Type a line, and wait for the model's reply or for the pattern `until`."""
        # What is typed while Hermes works would interrupt it.
        wait_for(lambda: self.before_cursor().strip() == f"{PROFILE} ❯", self.screen)
        before = len(self._model.turns)
        self.type(text)
        self.press("Enter")
        if until is None:
            wait_for(lambda: any(each.ending for each in self._model.turns[before:]), self.screen)
            until = re.escape(self._model.turns[-1].ending)
        self.wait_for(until)


class _Channel(BaseHTTPRequestHandler):
    """An ntfy server, which is the simplest of the chats that Hermes delivers to."""

    def do_POST(self):
        self.server.messages.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass
