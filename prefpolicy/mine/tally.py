"""The earlier names of `threshold`, until the last importer has moved."""

from prefpolicy.mine.threshold import Exceptions
from prefpolicy.mine.threshold import judge as tally

__all__ = ["Exceptions", "tally"]
