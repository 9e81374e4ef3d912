"""One scripted model for all the programs. It records what it is sent."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from tests.programs.wire import PROTOCOLS, Google, strings_in
from tests.support.llm import answer, request_in

#: Gemini asks a small model which model to ask. Claude and Codex take any text for a title.
_ASIDE = json.dumps({"complexity_reasoning": "Simple.", "complexity_score": 1, "title": "Work"})


@dataclass
class Shell:
    """A reply that calls the program's shell tool."""

    command: str


@dataclass
class Call:
    """A reply that calls any tool, by the program's own name for it."""

    name: str
    arguments: dict | str


@dataclass
class Failure:
    """A reply with an HTTP error. `error` adds to the error object in its body."""

    status: int
    error: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


class Request:
    def __init__(self, protocol, path, headers, body):
        self.path, self.headers, self.body = path, headers, body
        #: All that the model gets, instructions included.
        self.text = "\n".join(strings_in(body))
        self.tools = protocol.tools(body)
        messages = [each for each in protocol.messages(body) if each[0] in ("user", "tool")]
        # What a program adds in the person's name starts with a tag.
        messages = [(role, text) for role, text in messages if role == "tool" or text[:1] != "<"]
        #: The person's latest words.
        self.prompt = next((text for role, text in messages[::-1] if role == "user"), "")
        #: The result of the tool call that the model has just made, or None.
        self.output = messages[-1][1] if messages and messages[-1][0] == "tool" else None
        #: The request of `prefpolicy --llm`, with its `task` and lists, or None.
        self.study = request_in(self.prompt) if "\n\nLESSONS:\n" in self.prompt else None
        #: The program's own housekeeping, such as asking for a title.
        is_routing = isinstance(protocol, Google) and "complexity_score" in self.text
        self.is_aside = is_routing or not (self.tools or self.study)
        self.is_aside |= self.prompt.startswith("Generate a concise, single-line task title")
        #: The text with which a conversation's turn was ended, once it has been.
        self.ending = None


class Model:
    """Set `script` to a function from a Request to a reply.

    A reply is text, a dict (the answer to `request.study`), Shell, Call, a list of those two for
    several calls at once, or Failure. None gives the usual one: `tests.support.llm.answer` for
    prefpolicy, and "Done." for a person.
    """

    def __init__(self, sandbox):
        self.requests = []
        self.script = lambda request: None
        server = sandbox.serve(_Handler)
        server.model, self.url = self, server.url

    @property
    def turns(self):
        """The requests of conversations."""
        return [each for each in self.requests if not (each.is_aside or each.study)]

    @property
    def studies(self):
        """The requests that prefpolicy made."""
        return [each for each in self.requests if each.study and not each.is_aside]

    def reply(self, protocol, request):
        """A Failure, or the events to send."""
        self.requests.append(request)
        if request.is_aside:
            return protocol.say(_ASIDE)
        reply = self.script(request) or (answer(request.study) if request.study else "Done.")
        match reply:
            case Failure():
                return reply
            case Shell() | Call():
                return _calling(protocol, reply)
            case list():
                return protocol.together([_calling(protocol, each) for each in reply])
            case dict() if "StructuredOutput" in request.tools:
                schema = request.body["tools"][request.tools.index("StructuredOutput")]
                return protocol.call("StructuredOutput", _completed(reply, schema["input_schema"]))
            case dict():
                return protocol.say(json.dumps(reply))
        if request.study:
            return protocol.say(reply)
        # The number tells this reply from earlier ones on the screen.
        request.ending = f"(reply {self.requests.index(request)})"
        return protocol.say(f"{reply} {request.ending}")


def _calling(protocol, reply):
    if isinstance(reply, Shell):
        return protocol.shell(reply.command)
    return protocol.call(reply.name, reply.arguments)


def _completed(value, schema):
    """Claude Code checks an answer against the schema, so fields that were left out are added."""
    if isinstance(value, list):
        return [_completed(each, schema["items"]) for each in value]
    if isinstance(value, dict):
        fields = schema["properties"].items()
        return {name: _completed(value.get(name), inner) for name, inner in fields}
    usual = {"array": [], "boolean": False, "integer": 90}
    return usual.get(str(schema["type"])) if value is None else value


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        # Codex tries a WebSocket first, and 426 sends it to HTTP at once.
        self._send(426 if self.headers["Upgrade"] else 404, "{}")

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = urlsplit(self.path).path
        protocol = next((each for each in PROTOCOLS if path.endswith(each.path)), None)
        if not protocol:
            return self._send(404, "{}")
        request = Request(protocol, path, self.headers, json.loads(body))
        reply = self.server.model.reply(protocol, request)
        if isinstance(reply, Failure):
            error = {"message": self.responses[reply.status][0], **reply.error}
            return self._send(reply.status, json.dumps({"error": error}), reply.headers)
        is_whole = path.endswith("/chat/completions") and not request.body.get("stream")
        if is_whole or path.endswith(":generateContent"):
            return self._send(200, json.dumps(reply[0]))
        events = (
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in reply
        )
        return self._send(200, "".join(events), {"Content-Type": "text/event-stream"})

    def _send(self, status, text, headers=None):
        usual = {"Content-Type": "application/json", "Connection": "close"}
        with suppress(ConnectionError):  # The program has quit.
            self.send_response(status)
            for header in (usual | {"Content-Length": len(text)} | (headers or {})).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
