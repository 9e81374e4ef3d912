from tests.support.llm import model, own_home  # noqa: F401
