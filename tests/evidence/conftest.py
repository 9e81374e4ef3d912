from tests.support.exports import feed

__all__ = ["feed"]
