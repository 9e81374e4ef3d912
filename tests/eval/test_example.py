"""The example adapter and cases, against a stand-in for a chat endpoint."""

import json
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"], body["model"]))
        message = {"content": self.words(*(each["content"] for each in body["messages"]))}
        known = body["model"] == "tiny"
        self.send_response(200 if known else 404)
        self.end_headers()
        answer = {"choices": [{"message": message}]} if known else {"error": "no such model"}
        self.wfile.write(json.dumps(answer).encode())

    def words(self, system, user):
        tool = "pnpm" if "pnpm" in system else "npm"
        if "criterion" in system:
            return json.dumps({"pass": '"pnpm install"' in user})
        if "Choose one action" in user:
            return '```json\n{"action": "edit"}\n```'
        if "Edit this call" in user:
            return json.dumps({"arguments": {"command": tool}})
        return f"{tool} install"

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(repo, monkeypatch):
    repo.commit_rule("pnpm", "Use pnpm, not npm.")
    monkeypatch.setenv("OPENAI_API_KEY", "not-a-key")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Chat) as server:
        server.seen = []
        url = f"http://127.0.0.1:{server.server_port}/v1/"
        server.adapter = shlex.join([sys.executable, "-IS", str(EXAMPLES / "openai_agent.py"), url])
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_adapter_answers_in_text_edits_a_call_and_judges(repo, scripts, endpoint):
    call = {"tool": "Bash", "arguments": {"command": "npm"}}
    cases = scripts.cases(
        {"input": "Install the dependencies."},
        {"input": call, "expect": {"action": "edit", "arguments": {"command": "pnpm"}}},
    )
    adapter = f"{endpoint.adapter} tiny"
    found = repo.json("eval", "pnpm", "--cases", cases, "--agent", adapter, "--judge", adapter)
    assert found["fixed"] == 2
    assert set(endpoint.seen) == {("/v1/chat/completions", "Bearer not-a-key", "tiny")}


def test_the_endpoint_s_complaint_reaches_the_user(repo, scripts, endpoint):
    cases = scripts.cases({"input": "Hello", "expect": {"contains": "hello"}})
    done = repo.run("eval", "pnpm", "--cases", cases, "--agent", f"{endpoint.adapter} huge", code=1)
    assert 'HTTP 404: {"error": "no such model"}' in done.stdout


def test_the_sample_cases_are_valid(repo, endpoint):
    found = repo.json("eval", "pnpm", "--cases", EXAMPLES / "cases.yaml", "--print-cases")
    assert {case["role"] for case in found["cases"]} == {"given", "near"}
