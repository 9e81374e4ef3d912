"""An OpenAI-compatible chat endpoint, such as Ollama's, llama.cpp's, vLLM's or a provider's."""

import os
import time
from typing import Any
from urllib.parse import urlsplit

import httpx

from prefpolicy.errors import InputError
from prefpolicy.llm.choice import KEY_VARIABLE, Choice
from prefpolicy.llm.protocol import (
    Busy,
    NoAnswer,
    Refused,
    Request,
    TimedOut,
    TooLarge,
    Unusable,
    quote,
)

_PATH = "/chat/completions"
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
#: No tokenizer packs more characters than this into a token, on average.
_MOST_CHARACTERS = 8
_REMEDIES = {
    401: f"Check {KEY_VARIABLE}",
    403: f"Check {KEY_VARIABLE}",
    404: "Check --llm-model, and that the address ends as the server's does, usually in /v1",
}


class Endpoint:
    def __init__(self, choice: Choice) -> None:
        self._choice = choice
        self._url = urlsplit(choice.spec)
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self._takes_schema = True
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")

    def __call__(self, request: Request) -> str:
        response = self._post(request)
        if response.status_code in (400, 422) and self._takes_schema:
            self._takes_schema = not any(word in response.text for word in ("schema", "_format"))
            response = response if self._takes_schema else self._post(request)
        if response.status_code != 200:
            raise self._failure(response)
        try:
            body = response.json()
            choice, read = body["choices"][0], (body.get("usage") or {}).get("prompt_tokens")
            content, reason = choice["message"]["content"], choice.get("finish_reason")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Unusable(f"sent no chat completion: {self._quoted(response)}") from None
        if reason == "length":
            raise TooLarge("ran out of room before its answer ended")
        # Ollama cuts a prompt that is too long, and says nothing. Its smallest context is 2,048.
        if isinstance(read, int) and 1000 < read < len(request["prompt"]) / _MOST_CHARACTERS:
            raise TooLarge(f"read only {read:,} tokens of the request")
        return content if isinstance(content, str) else ""

    def _post(self, request: Request) -> httpx.Response:
        body: dict[str, Any] = {
            "model": self._choice.name,
            "messages": [{"role": "user", "content": request["prompt"]}],
        }
        if self._takes_schema:
            schema = {"name": request["task"], "schema": request["schema"], "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        path = self._url.path.rstrip("/").removesuffix(_PATH) + _PATH
        late = TimedOut(f"gave no answer in {self._choice.timeout:g} s (--llm-timeout)")
        deadline, content = time.monotonic() + self._choice.timeout, b""
        try:
            with httpx.stream(
                "POST",
                self._url._replace(path=path).geturl(),
                json=body,
                headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                timeout=self._choice.timeout,
                # Text for a model on this machine must not pass through a proxy.
                trust_env=self._url.hostname not in _THIS_MACHINE,
            ) as response:
                # Some servers send spaces while they work, which restarts httpx's own timeout.
                for chunk in response.iter_raw():
                    content += chunk
                    if time.monotonic() > deadline:
                        raise late
            return httpx.Response(response.status_code, headers=response.headers, content=content)
        except httpx.ReadTimeout:
            raise late from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise NoAnswer(f"could not be reached: {quote(str(error))}") from None

    def _failure(self, response: httpx.Response) -> NoAnswer:
        status = response.status_code
        message = f"answered with HTTP status {status}: {self._quoted(response)}"
        if status == 413:
            return TooLarge(message)
        if status == 429:
            pause = response.headers.get("Retry-After", "")
            return Busy(f"is rate-limited, and {message}", int(pause) if pause.isdecimal() else 0)
        # A provider answers 400 to a message that its filter refuses.
        if status >= 500 or status in (400, 408):
            return NoAnswer(message)
        return Refused(f"{message}. {_REMEDIES[status]}" if status in _REMEDIES else message)

    def _quoted(self, response: httpx.Response) -> str:
        text = response.text.replace(self._key, "[REDACTED]") if self._key else response.text
        return quote(text) or "(nothing)"
