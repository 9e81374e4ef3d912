"""Turn the corrections you keep giving an AI agent into reviewed rules in git.

The names in `__all__` are the Python interface. Every module below this one is private.
"""

from typing import TYPE_CHECKING

from prefpolicy.errors import InputError, PolicyError

__version__ = "0.3.0"
__all__ = ["Entry", "InputError", "Policy", "PolicyError", "load"]

if TYPE_CHECKING:
    from prefpolicy.api.policy import Entry, Policy, load
else:
    # Loaded on first use, because every command and git hook imports this package.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from prefpolicy.api import policy

        return getattr(policy, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
