"""Stand-ins for a language model: a program, the agents' CLIs, and an endpoint on loopback."""

import json
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

TEST = "Add a test for each fix."
ASKS = ("did you add a test?", "hm, where is the test for this", "this needs a test too")


def answer(request, lessons=None, **kept):
    """Cite each message that has a lesson's keyword, and confirm every lesson."""
    if request["task"] == "confirm":
        return {"keep": [{"id": x["id"], "text": x["text"], **kept} for x in request["lessons"]]}
    if request["task"] != "collect":
        return {}
    known = {each["text"]: each["id"] for each in request["lessons"]}
    found = []
    for word, text in (lessons or {"test": TEST}).items():
        numbers = [each["n"] for each in request["messages"] if word in each["text"]]
        cited = [{"n": n, "quote": word, "kind": "correction"} for n in numbers]
        found += [{"id": known.get(text), "text": text, "evidence": cited}] * bool(cited)
    return {"lessons": found}


def study(repo, *files, reply=answer):
    """Answer `study` until it is done. Returns its requests."""
    requests = []
    while (request := json.loads(repo.run("study", *files).stdout))["task"] != "done":
        requests.append(request)
        repo.run("study", "--answer", "-", stdin=json.dumps(reply(request)))
    return requests


class Program:
    """A `cmd:` model. `body` is Python that sees `request` and `calls`, and may set `reply`."""

    def __init__(self, folder):
        self._script, self._log = folder / "model.py", folder / "requests.jsonl"
        self.flags = ("--llm", f"cmd:{shlex.join([sys.executable, '-S', str(self._script)])}")
        self.behave()

    def behave(self, body=""):
        source = Path(__file__).read_text("utf-8")
        shared = source[source.index("TEST =") : source.index("def study")]
        self._script.write_text(
            f"import json, os, sys, time\n{shared}\nrequest = json.load(sys.stdin)\n"
            f"with open({str(self._log)!r}, 'a+') as log:\n"
            "    print(json.dumps(request), file=log); log.seek(0); calls = len(log.readlines())\n"
            f"reply = answer(request)\n{body}\n"
            "print(reply if isinstance(reply, str) else json.dumps(reply))\n"
        )

    @property
    def requests(self):
        lines = self._log.read_text().splitlines() if self._log.exists() else []
        return list(map(json.loads, lines))

    @property
    def sent(self):
        return [each["text"] for one in self.requests for each in one.get("messages", ())]


def request_in(prompt):
    """The lists of a request, read back from its prompt as a real model would."""
    sections = (part.split("\n") for part in prompt.split("\n\n"))
    request = {
        lines[0][:-1].lower(): [json.loads(line) for line in lines[1:] if line != "(none)"]
        for lines in sections
        if lines[0] in ("LESSONS:", "MESSAGES:")
    }
    return {"task": "collect" if "messages" in request else "confirm", **request}


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((self.path, self.headers.get("Authorization"), body))
        content = json.dumps(answer(request_in(body["messages"][0]["content"])))
        good = {"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}
        status, headers, reply = self.server.instead(body) or (200, {}, good)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    """Its `instead` takes a request's body, and may give a status, headers and a reply."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.calls, server.instead = [], lambda body: None
        server.flags = ("--llm", f"http://127.0.0.1:{server.server_port}/v1", "--llm-model", "m")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def model(tmp_path):
    return Program(tmp_path)


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch, home):
    """The cache of answers is under the home, and no test may find another's."""
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.gitconfig").write_bytes((home / ".gitconfig").read_bytes())
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PREFPOLICY_MODEL", "none")
    return tmp_path / "home"
