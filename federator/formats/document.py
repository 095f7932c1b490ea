"""YAML as plain data, with the line of every key.

Scalars stay text, so that the label value `1.10` is not turned into `1.1`; the models that read a
document convert what they need. Only null becomes None.
"""

import re
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from federator.formats.text import decode_file

Key = tuple[str | int, ...]

# Parsing takes some 30 µs and 600 bytes a value, and aliases can make a small file expand without bound.
MAX_VALUES = 500_000
MAX_DEPTH = 64
_TOO_MANY = (
    f"it is past the limit of {MAX_VALUES} YAML values, with aliases expanded; split it, or list targets in JSON"
)
TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH} levels; check its aliases and brackets"


class DocumentError(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")
        self.line = line
        self.message = message


@dataclass(frozen=True, slots=True)
class Document:
    data: Any
    lines: dict[Key, int]
    repeated: list[tuple[Key, int]]  # keys given twice, with the later line; the first value is kept

    def line(self, key: Key) -> int:
        """The line of the key, or of the nearest enclosing one that exists."""
        while key and key not in self.lines:
            key = key[:-1]
        return self.lines.get(key, 1)


def format_key(key: Key) -> str:
    """`scrape_configs[0].job_name`"""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key).removeprefix(".")


def load_yaml(data: bytes) -> Document:
    """Raises DocumentError."""
    try:
        text = decode_file(data)
    except ValueError as error:
        raise DocumentError(1, str(error)) from None
    check_yaml_size(text)
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer = _Composer
    try:
        roots = [root for root in yaml.compose_all(text) if not _is_null(root)]
    except DocumentError:
        raise
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise DocumentError(mark.line + 1 if mark else 1, _explain(error)) from None
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        cause = str(error).partition("\n")[0]
        raise DocumentError(line, f"not valid YAML ({cause}); save the file as plain UTF-8 text") from None
    if len(roots) > 1:
        raise DocumentError(_line(roots[1]), "a second YAML document starts here; keep one document to a file")
    return _document(roots[0]) if roots else Document(None, {}, [])


def load_builtin_yaml(data: bytes) -> Document:
    """Load one of federator's own files with libyaml, which is six times as fast but cannot be held to the limits."""
    return _document(YAML(typ="safe").compose(data))


def _document(root: Node) -> Document:
    builder = _Builder()
    return Document(builder.build(root, ()), builder.lines, builder.repeated)


def check_yaml_size(text: str) -> None:
    """A quick refusal for most files that are past the limit, which takes long to reach. Raises DocumentError."""
    if text.count("\n") + text.count(",") > MAX_VALUES:
        raise DocumentError(1, _TOO_MANY)


def _explain(error: MarkedYAMLError) -> str:
    cause = ", ".join(filter(None, (error.context, error.problem)))
    # A password that starts with * or ! would be quoted here as a name.
    if unknown := re.search(r"undefined (alias|tag handle)", cause):
        return f"not valid YAML ({unknown[0]}); define it first, or quote a value that starts with * or !"
    remedy = "indent with spaces" if "'\\t'" in cause else "check the indentation, quotes and brackets"
    return f"not valid YAML ({cause}); {remedy}"


def _check_size(values: int, depth: int, line: int) -> None:
    if values > MAX_VALUES or depth > MAX_DEPTH:
        raise DocumentError(line, TOO_DEEP if depth > MAX_DEPTH else _TOO_MANY)


class _Composer(Composer):
    """Stops at the limits, before the whole tree is in memory."""

    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self.warn_double_anchors = False  # YAML allows them, and the warning prints the lines, secrets and all
        self._values = self._level = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._values += 1
        _check_size(self._values, self._level, self.parser.peek_event().start_mark.line + 1)
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        return node


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _is_null(node: Node) -> bool:
    return str(node.tag).endswith(":null")


class _Builder:
    def __init__(self) -> None:
        self.lines: dict[Key, int] = {}
        self.repeated: list[tuple[Key, int]] = []
        self._nodes = 0

    def build(self, node: Node, key: Key) -> Any:
        self.lines.setdefault(key, _line(node))
        self._count(node, len(key))
        if isinstance(node, SequenceNode):
            return [self.build(item, (*key, index)) for index, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            pairs = self._pairs(node, key, len(key))
            self.lines.update({(*key, name): line for name, (line, _) in pairs.items()})
            return {name: self.build(value, (*key, name)) for name, (_, value) in pairs.items()}
        if not node.value and str(node.tag).startswith("!"):
            raise DocumentError(_line(node), "YAML reads a value that starts with ! as an empty one; put it in quotes")
        return None if _is_null(node) else _text(node)

    def _count(self, node: Node, depth: int) -> None:
        self._nodes += 1
        _check_size(self._nodes, depth, _line(node))

    def _pairs(self, node: MappingNode, key: Key, depth: int) -> dict[str, tuple[int, Node]]:
        """A mapping's entries, with `<<` merges applied."""
        own: dict[str, tuple[int, Node]] = {}
        merged: dict[str, tuple[int, Node]] = {}
        for name, value in node.value:
            self._count(name, depth)
            if str(name.tag).endswith(":merge"):
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if not isinstance(source, MappingNode):
                        raise DocumentError(_line(name), "'<<' merges mappings only; point it at one")
                    merged = self._pairs(source, key, depth + 1) | merged
            elif not isinstance(name.value, str):
                raise DocumentError(_line(name), "a key must be plain text; quote values that start with '{'")
            elif name.value in own:
                self.repeated.append(((*key, name.value), _line(name)))
            else:
                own[_text(name)] = (_line(name), value)
        return merged | own


def _text(node: Node) -> str:
    try:
        # JSON writers spell a character beyond 16 bits as two escapes.
        return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise DocumentError(_line(node), "a \\u escape names half a character; write the character") from None
