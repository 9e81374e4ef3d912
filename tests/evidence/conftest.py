from tests.support.feed import feed

__all__ = ["feed"]
