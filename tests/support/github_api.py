"""GitHub's REST API for a `Forge`, on loopback. It refuses what GitHub is documented to refuse."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.github import BOT

TOKEN = "stand-in-token-0123456789"
MAX_BODY = 65536


@dataclass
class Reply(Exception):
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


#: The connection closes with no answer.
HANG_UP = Reply(0)


def refusal(status, message, headers=None, **more):
    return Reply(status, {"message": message, **more}, headers or {})


def invalid(**error):
    return refusal(422, "Validation Failed", errors=[{"code": "custom", **error}])


class Api:
    def __init__(self, forge, root=""):
        self.forge = forge
        self.root = root
        self.page_size = 100
        #: Whose token it is.
        self.user = BOT
        #: Each request as "METHOD path", the path being under the repository's.
        self.requests = []
        #: The address and the body of each.
        self.received = []
        #: Requests that no client should make. A test that leaves any fails.
        self.mistakes = []
        self._faults = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{root}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
        assert not self.mistakes
        assert not self._faults, "a planned failure never happened"

    @property
    def env(self):
        return {"GITHUB_API_URL": self.url, "GITHUB_REPOSITORY": self.forge.name, "GH_TOKEN": TOKEN}

    @property
    def writes(self):
        return [request for request in self.requests if not request.startswith("GET")]

    def fail(self, request, reply, *, times=1, done=False):
        """Answer requests that match a pattern with `reply`; with `done`, after carrying them out.

        `reply` can be a function. If it returns None, the request is answered as usual.
        """
        self._faults += [(request, reply, done)] * times

    def answer(self, method, target, headers, content):
        url = urlsplit(target)
        home = rf"{self.root}/(?:repos/{re.escape(self.forge.name)}|repositories/1)(?:/(.+))?"
        found = re.fullmatch(home, url.path, re.IGNORECASE)
        request = f"{method} {(found[1] or '.') if found else url.path}"
        with self._lock:
            self.requests.append(request)
            self.received.append(f"{target} {content.decode()}")
            fault = next((each for each in self._faults if re.fullmatch(each[0], request)), None)
            planned = None
            if fault:
                self._faults.remove(fault)
                planned = fault[1]() if callable(fault[1]) else fault[1]
                if planned and not fault[2]:
                    return planned
            try:
                self._check(headers, found)
                reply = self._route(request, json.loads(content or "{}"), url.query)
            except Reply as refused:
                reply = refused
            return planned or reply

    def _check(self, headers, found):
        wanted = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        if not headers["User-Agent"] or any(headers[name] != wanted[name] for name in wanted):
            self.mistakes.append(dict(headers))
            raise refusal(400, "Bad headers")
        if headers["Authorization"] != f"Bearer {TOKEN}":
            raise refusal(401, "Bad credentials")
        if not found:
            raise refusal(404, "Not Found")

    def _route(self, request, fields, query):
        routes = {
            r"GET \.": (lambda: Reply(200, {"private": self.forge.private}), ""),
            r"GET issues/(\d+)/events": (self._events, "page per_page"),
            "GET pulls": (self._list, "state sort direction page per_page"),
            "POST pulls": (self._create, "title head base body"),
            r"PATCH pulls/(\d+)": (self._update, "title body state"),
            "POST labels": (self._new_label, "name color description"),
            r"POST issues/(\d+)/labels": (self._label, "labels"),
            r"GET issues/(\d+)/comments": (self._comments, "page per_page"),
            r"POST issues/(\d+)/comments": (self._comment, "body"),
        }
        given = fields | dict(parse_qsl(query))
        for pattern, (handler, known) in routes.items():
            if (found := re.fullmatch(pattern, request)) and set(given) <= set(known.split()):
                if len(given.get("body", "")) > MAX_BODY or len(given.get("title", "")) > 256:
                    raise invalid(message=f"body is too long (maximum is {MAX_BODY} characters)")
                return handler(*(self.forge.pulls()[int(n) - 1] for n in found.groups()), **given)
        self.mistakes.append((request, given))
        raise refusal(404, "Not Found")

    def _page(self, path, things, page=1, per_page=30, **query):
        size, page = min(int(per_page), self.page_size), int(page)
        headers = {}
        if page * size < len(things):
            query = urlencode({**query, "per_page": per_page, "page": page + 1})
            headers["Link"] = f'<{self.url}/repositories/1/{path}?{query}>; rel="next"'
        return Reply(200, things[(page - 1) * size : page * size], headers)

    def _list(self, state="open", direction="desc", **query):
        listed = [self._shown(pull) for pull in self.forge.pulls()]
        listed = [pull for pull in listed if state in ("all", pull["state"])]
        listed = listed[::-1] if direction == "desc" else listed
        return self._page("pulls", listed, state=state, direction=direction, **query)

    def _create(self, title, head, base, body=None):
        branches = self.forge.branches()
        for side, branch in {"head": head, "base": base}.items():
            if branch not in branches:
                raise invalid(field=side, code="invalid")
        if any((p.branch, p.base, p.fork) == (head, base, "") for p in self.forge.pulls("open")):
            raise invalid(message=f"A pull request already exists for Acme:{head}.")
        if not self.forge.is_ahead(branches[head], branches[base]):
            raise invalid(message=f"No commits between {base} and {head}")
        return Reply(201, self._shown(self.forge.open(head, base, title=title, body=body)))

    def _update(self, pull, state=None, **texts):
        if state == "open" and self.forge.branches().get(pull.branch) != pull.head:
            raise invalid(message="state cannot be changed. The branch was force-pushed.")
        if state == "open":
            self.forge.reopen(pull)
        elif state == "closed" and pull.state == "open":
            self.forge.close(pull, by=self.user)
        vars(pull).update(texts)
        return Reply(200, self._shown(pull))

    def _new_label(self, name, color, description=""):
        if name in self.forge.labels:
            raise invalid(field="name", code="already_exists")
        if not re.fullmatch("[0-9a-f]{6}", color) or len(description) > 100:
            raise invalid(field="color", code="invalid")
        self.forge.labels.add(name)
        return Reply(201, {"name": name})

    def _label(self, pull, labels):
        """Whether GitHub creates an unknown label here is undocumented, so this does not."""
        if not self.forge.labels.issuperset(labels):
            raise invalid(field="labels", code="invalid")
        pull.labels = sorted({*pull.labels, *labels})
        return Reply(200, [{"name": name} for name in pull.labels])

    def _comments(self, pull, **query):
        return self._page(f"issues/{pull.number}/comments", pull.comments, **query)

    def _events(self, pull, **query):
        return self._page(f"issues/{pull.number}/events", pull.events, **query)

    def _comment(self, pull, body):
        return Reply(201, self.forge.comment(pull, body, self.user))

    def _shown(self, pull):
        home = self.forge.name
        return {
            "number": pull.number,
            "html_url": f"https://github.example/{home}/pull/{pull.number}",
            "state": "open" if pull.state == "open" else "closed",
            "title": pull.title,
            "body": pull.body,
            "labels": [{"name": name} for name in pull.labels],
            "head": {
                "ref": pull.branch,
                "sha": pull.head,
                "repo": {"full_name": pull.fork or home},
            },
            "base": {"ref": pull.base, "repo": {"full_name": home}},
            "created_at": pull.created_at,
            "closed_at": pull.closed_at,
            "merged_at": pull.closed_at if pull.state == "merged" else None,
            "merge_commit_sha": "f" * 40,  # Open and closed ones have it too.
        }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.api.answer(self.command, self.path, self.headers, content)
        if reply is HANG_UP:
            self.close_connection = True
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response_only(reply.status)
        for name, value in {"Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve
