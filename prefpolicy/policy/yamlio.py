"""The one place that reads and writes YAML, with its limits and its style."""

import io
import re
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.resolver import VersionedResolver

from prefpolicy.text.encoding import encoding_of

#: Characters in any other YAML file.
MAX_BYTES = 5_000_000
#: Aliases in a YAML file.
MAX_ALIASES = 20
#: Levels of nesting in a YAML file.
MAX_DEPTH = 50
#: Values in a YAML file, with its aliases expanded.
MAX_NODES = 200_000


class YamlError(ValueError):
    """Text that is not acceptable YAML. The caller knows the file's name and adds it."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line


class YamlLimitError(YamlError):
    """Valid YAML that is too large or too intricate to load."""


@lru_cache(maxsize=256)  # Many commits hold the same file.
def decode(content: bytes) -> str:
    """Text with `\\n` line ends, from a file as any editor may have saved it."""
    return content.decode(encoding_of(content) or "utf-8", "replace").replace("\r\n", "\n")


class _DatesAsText(SafeConstructor):
    """Leaves dates unparsed, so that an impossible one is reported as a date, not as bad YAML."""


_DatesAsText.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


class _Portable(RoundTripRepresenter):
    """Writes no aliases, and quotes what YAML 1.1 would not read as text, such as `no`."""

    _old_yaml = VersionedResolver(version=(1, 1))

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        as_text = self._old_yaml.DEFAULT_SCALAR_TAG
        is_safe = self._old_yaml.resolve(ScalarNode, text, (True, False)) == as_text
        return self.represent_scalar(as_text, text, style=None if is_safe else '"')


_Portable.add_representer(str, _Portable.represent_text)


def _parser(editable: bool) -> YAML:
    yaml = YAML() if editable else YAML(typ="safe")
    yaml.preserve_quotes = True
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    if not editable:
        yaml.Constructor = _DatesAsText
    return yaml


def _refuse_bombs(text: str) -> None:
    """Check the limits on the parser's events, before anything is built from them."""
    if len(text) > MAX_BYTES:
        raise YamlLimitError(f"it is larger than {MAX_BYTES:,} characters")
    few_openers = sum(map(text.count, "[{-:?")) <= MAX_DEPTH
    if few_openers and "&" not in text:
        return
    aliases = nodes = 0
    sizes: dict[str, int] = {}
    open_collections: list[tuple[str, int]] = []
    for event in YAML(typ="safe").parse(text):
        nodes, line = nodes + 1, event.start_mark.line + 1
        if isinstance(event, AliasEvent):
            aliases += 1
            if any(anchor == event.anchor for anchor, _ in open_collections):
                raise YamlError("an alias refers to itself", line)
            nodes += sizes.get(event.anchor, 0)
        elif isinstance(event, CollectionStartEvent):
            open_collections.append((event.anchor, nodes))
        elif isinstance(event, CollectionEndEvent):
            anchor, start = open_collections.pop()
            sizes[anchor] = nodes - start
        if aliases > MAX_ALIASES:
            raise YamlLimitError(f"it has more than {MAX_ALIASES} aliases", line)
        if nodes > MAX_NODES:
            raise YamlLimitError(f"it has more than {MAX_NODES:,} values", line)
        if len(open_collections) > MAX_DEPTH:
            raise YamlLimitError(f"it has more than {MAX_DEPTH} levels of nesting", line)


def load(text: str, *, editable: bool = False) -> Any:
    """Parse one document. An `editable` one keeps its comments and style for `dump`."""
    try:
        _refuse_bombs(text)
        return _parser(editable).load(text)
    except YamlError:
        raise
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise YamlError(str(error.problem or error.context), mark.line + 1 if mark else 1) from None
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError, RecursionError) as error:
        raise YamlError(str(error).partition("\n")[0]) from None


def dump(document: Any) -> str:
    yaml = _parser(editable=True)
    yaml.Representer = _Portable
    stream = io.StringIO()
    yaml.dump(document, stream)
    return stream.getvalue()


def line_of(text: str, key: str) -> int:
    """The line that holds a top-level key, else the first."""
    found = re.search(rf"^[\"']?{re.escape(key)}[\"']?\s*:", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else 1
