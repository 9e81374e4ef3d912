from tests.support.llm import endpoint, model, own_home

__all__ = ["endpoint", "model", "own_home"]
