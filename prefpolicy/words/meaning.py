"""The questions that mining and checking ask about sentences."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

Kind = Literal["duplicate", "similar", "contradiction", "distinct"]


class Relation(NamedTuple):
    """How two sentences relate. `duplicate` blocks a rule, and `similar` only warns."""

    kind: Kind
    #: Similarity from 0 to 1, for ranking.
    score: float


class Meaning(Protocol):
    def group(self, texts: Sequence[str]) -> list[list[int]]:
        """Split the indexes of `texts` into groups that say the same thing; each is in just one."""

    def relate(self, texts: Sequence[str], others: Sequence[str]) -> list[list[Relation]]:
        """The relation of `texts[i]` to `others[j]`, at `[i][j]`."""


class VectorCache(Protocol):
    """Where embeddings are kept between runs. The evidence store is one."""

    def get_vectors(self, model: str, texts: Sequence[str]) -> dict[str, bytes]: ...

    def put_vectors(self, model: str, vectors: Mapping[str, bytes]) -> None: ...
