"""One way to ask every kind of model: a request in, a JSON object out."""

import re
from pathlib import Path
from time import sleep

from prefpolicy.llm.choice import Choice
from prefpolicy.llm.protocol import (
    Answer,
    Busy,
    NoAnswer,
    Refused,
    Request,
    Send,
    TooLarge,
    read_answer,
)

#: How often in a row a model may fail before a run stops asking it.
ATTEMPTS = 3
LONGEST_PAUSE = 60

_OVERFLOW = re.compile(
    r"context[ _](?:length|window|size)|(?:prompt|input|request) (?:is )?too (?:long|large)"
    r"|too many tokens|maximum number of tokens|max_tokens must be at least 1",
    re.I,
)


class Model:
    def __init__(self, choice: Choice, folder: Path) -> None:
        """InputError if `choice` names no model. A `cmd:` program runs in `folder`."""
        choice.check()
        self.choice = choice
        self._send = _sender(choice, folder)
        self._failures = 0
        self.requests = 0

    def ask(self, request: Request) -> Answer:
        self.requests += 1
        try:
            output = self._send(request)
        except NoAnswer as failure:
            if _OVERFLOW.search(f"{failure} {failure.printed}"):
                raise TooLarge(str(failure)) from None
            raise
        # Outside the `try`: an answer that mentions a context window is no report of an overflow.
        return read_answer(output)

    def succeeded(self) -> None:
        self._failures = 0

    def may_retry(self, failure: NoAnswer) -> bool:
        """Count the failure. If there is to be another attempt, wait until its time."""
        self._failures += 1
        wanted = failure.seconds if isinstance(failure, Busy) else 0
        if self._failures >= ATTEMPTS or isinstance(failure, Refused) or wanted > LONGEST_PAUSE:
            self._failures = 0
            return False
        if isinstance(failure, Busy) or type(failure) is NoAnswer:
            sleep(wanted or self._failures)
        return True


def _sender(choice: Choice, folder: Path) -> Send:
    """The imports are late because the HTTP client is slow to load, and most runs need none."""
    if choice.is_endpoint:
        from prefpolicy.llm.endpoint import Endpoint

        return Endpoint(choice)
    from prefpolicy.llm.agents.sender import program_sender

    return program_sender(choice, folder)
