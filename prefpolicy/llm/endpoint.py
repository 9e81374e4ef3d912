"""An OpenAI-compatible chat endpoint, such as Ollama's, llama.cpp's, vLLM's or a provider's."""

import os
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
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
#: Tokenizers split text at least this finely: words, short numbers and runs of punctuation.
_PIECE = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]{2,}")
#: A server that reports fewer tokens than this is not counting: no model's context is so small.
_LEAST_CONTEXT = 256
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
        self._cut_at: int | None = None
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
        if isinstance(read, int) and (read == self._cut_at or _was_cut(request["prompt"], read)):
            self._cut_at = read
            raise TooLarge(f"read only {read:,} tokens of the request")
        return _text_of(content)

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
        pause = _pause_asked(response.headers)
        if status == 429:
            return Busy(f"is rate-limited, and {message}", pause)
        if status >= 500 and pause:
            return Busy(f"is busy, and {message}", pause)
        # A provider answers 400 to a message that its filter refuses.
        if status >= 500 or status in (400, 408):
            return NoAnswer(message)
        return Refused(f"{message}. {_REMEDIES[status]}" if status in _REMEDIES else message)

    def _quoted(self, response: httpx.Response) -> str:
        text = response.text.replace(self._key, "[REDACTED]") if self._key else response.text
        return quote(text) or "(nothing)"


def _was_cut(prompt: str, tokens_read: int) -> bool:
    """Ollama cuts a prompt to fit its context, and only its count of tokens shows that.

    The count is then less than the prompt must have, or just the size of a context.
    """
    fills_a_context = tokens_read % 1024 in (0, 1023)
    is_too_few = tokens_read < 0.9 * len(_PIECE.findall(prompt))
    return tokens_read >= _LEAST_CONTEXT and (fills_a_context or is_too_few)


def _text_of(content: object) -> str:
    """A message's content is a string, or a list of parts that may hold thoughts too."""
    if isinstance(content, list):
        parts = (each for each in content if isinstance(each, dict))
        return "".join(str(each.get("text")) for each in parts if each.get("type") == "text")
    return content if isinstance(content, str) else ""


def _pause_asked(headers: httpx.Headers) -> float:
    """In seconds; 0 if the server names none."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value := headers.get(name, "")):
            return float(value) * unit
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0
