from tests.support.words import propose, scan

__all__ = ["propose", "scan"]
