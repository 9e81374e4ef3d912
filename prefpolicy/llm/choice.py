"""Which language model the user has named, and how much a run may send to it."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from prefpolicy.errors import InputError
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

NONE = "none"
AGENTS = ("claude", "codex", "gemini")
COMMAND = "cmd:"
#: `$PREFPOLICY_LLM_KEY`: The key that is sent to a language model's endpoint.
KEY_VARIABLE = "PREFPOLICY_LLM_KEY"
#: Messages a run, characters of messages a request, and seconds a request.
LIMIT, BATCH, TIMEOUT = 1000, 100_000, 600
SMALLEST_BATCH = 1000
#: The most that `study` prints by default, in bytes. Claude Code hides an output of over 30,000.
PRINTED = 24_000


@dataclass(frozen=True)
class Choice:
    #: As given to `--llm`. Empty if the user has not said.
    spec: str = ""
    #: The model's name at an endpoint or for an agent's CLI.
    name: str = ""
    limit: int = LIMIT
    batch: int = BATCH
    timeout: float = TIMEOUT

    @property
    def is_endpoint(self) -> bool:
        return self.spec.startswith(("http://", "https://"))

    @property
    def recipient(self) -> str:
        """Where text goes, without any password that the address or the command holds."""
        if self.is_endpoint:
            return f"{self.name} at {urlsplit(self.spec).netloc.rpartition('@')[2]}"
        return f"`{shorten(redact(self.spec.removeprefix(COMMAND)), 80)}`"

    def check(self) -> None:
        if self.is_endpoint:
            if not _has_host(self.spec):
                raise InputError("--llm needs an address such as http://localhost:11434/v1.")
            if not self.name:
                raise InputError("An endpoint needs a model's name. Give --llm-model NAME.")
        elif self.spec not in (NONE, *AGENTS) and not self.spec.startswith(COMMAND):
            raise InputError(
                f"--llm or PREFPOLICY_LLM is {shorten(redact(self.spec), 60)!r}. Give "
                f"{', '.join(AGENTS)}, an address such as https://HOST/v1, cmd:COMMAND or {NONE}."
            )


def _has_host(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return bool(parts.hostname) and parts.port != 0 and address.isprintable()
    except ValueError:
        return False
