"""Files that mean something only as a whole: JSON and YAML documents."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from rltui.formats.base import Claim, Role
from rltui.formats.text.lines import Decoder
from rltui.formats.text.values import typed
from rltui.model import End, Recording, limits
from rltui.model.text import regex

# As PyYAML reads them, since that is what the training script was given.
_YAML_WORDS = {"": None, "~": None, ".nan": math.nan, ".inf": math.inf, "+.inf": math.inf, "-.inf": -math.inf}
_YAML_FLAGS = {"yes": True, "on": True, "no": False, "off": False}
_YAML_GROUPED = regex(r"[-+]?(?:[1-9][\d_]{0,40}|[\d_]{1,40}\.[\d_]{0,40}(?:[eE][-+]?\d+)?)")
_YAML_HEX = regex(r"[-+]?0x[\da-fA-F]{1,30}")
_YAML_TYPES = tuple(f"tag:yaml.org,2002:{kind}" for kind in ("float", "int", "bool", "null"))
_PYTHON_TAG = "tag:yaml.org,2002:python/"


class DocumentReader:
    """Gathers the bytes and hands them to `parse(data, recording, *args)`, whose ValueError becomes a warning."""

    def __init__(self, out: Recording, parse: Callable[..., None], *args: Any) -> None:
        self.out, self._parse, self._args = out, parse, args
        self._data = bytearray()

    def feed(self, data: bytes) -> None:
        self._data += data
        if len(self._data) > limits.DOCUMENT:
            self._data.clear()
            raise limits.LimitError(f"larger than the limit of {limits.DOCUMENT // limits.MIB} MiB")

    def provisional(self) -> Recording:
        fork = self.out.fork()
        try:
            if self._data:
                self._parse(bytes(self._data), fork, *self._args)
        except ValueError as error:
            fork.warn(f"not read: {error}")
        return fork


def companion(load: Callable[[bytes], Any], section: str = "", up: int = 0) -> Claim:
    """The claim on a config file that `load` turns into a mapping."""
    return Claim(DocumentReader, (_configure, load, section), Role.COMPANION, up, whole=True)


def ending_marker(end: End, up: int = 0) -> Claim:
    """The claim on a file, such as a saved model, whose being there says how the run ended."""
    return Claim(_Marker, (end,), Role.COMPANION, up, unread=True)


def ignored() -> Claim:
    """The claim on a file of a run that is not worth reading, so that no other format takes it for a log."""
    return Claim(_Marker, (None,), Role.COMPANION, unread=True)


class _Marker:
    def __init__(self, out: Recording, end: End | None) -> None:
        out.end = end

    def feed(self, data: bytes) -> None:
        pass

    def provisional(self) -> None:
        pass


def _configure(data: bytes, out: Recording, load: Callable[[bytes], Any], section: str) -> None:
    if isinstance(tree := load(data), dict):
        out.configure(tree, section)
    elif tree is not None:
        raise ValueError("it holds no settings of the form name: value")


def load_json(data: bytes | str, from_pairs: Callable[[list[tuple[str, Any]]], Any] | None = None) -> Any:
    try:
        return json.loads(data, object_pairs_hook=from_pairs)
    except RecursionError:
        raise limits.too_deep() from None


def member(tree: Any, key: str, kind: type) -> Any:
    """What a document's mapping holds under a key, if it is of this kind; else an empty one."""
    return tree[key] if isinstance(tree, dict) and isinstance(tree.get(key), kind) else kind()


def load_yaml(data: bytes) -> Any:
    """Plain data from YAML's events. No tag is ever run: what Python tagged stays as the tag's name.

    An alias shares its anchor's value, so it costs nothing until `flatten`, which bounds it.
    """
    import yaml

    if len(data) > limits.YAML_DOCUMENT:
        raise limits.LimitError(f"larger than the limit of {limits.YAML_DOCUMENT // limits.MIB} MiB for YAML")
    text = Decoder().decode(data).replace("\xa0", " ")  # a web page's spaces, which YAML takes for letters
    events: Iterator[Any] = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    anchors: dict[str, Any] = {}
    merges = iter(range(limits.CONFIG_VALUES))

    def build(event: Any, depth: int, is_key: bool = False) -> Any:
        if depth > limits.NESTING:
            raise limits.too_deep()
        if isinstance(event, yaml.AliasEvent):
            return anchors.get(event.anchor or "")
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = event.value
            if (event.implicit[0] or event.tag in _YAML_TYPES) and not (is_key and value.lower() in _YAML_FLAGS):
                value = _scalar(value)
            if event.tag == _YAML_TYPES[0] and type(value) is int:
                value = float(value)
        else:
            value, mapping = [], isinstance(event, yaml.MappingStartEvent)
            while not isinstance(inner := next(events), yaml.CollectionEndEvent):
                value.append(build(inner, depth + 1, mapping and len(value) % 2 == 0))
            if mapping:
                value = _mapping(zip(value[::2], value[1::2], strict=True), merges)
        value = _untagged(event.tag or "", value, merges)
        if event.anchor:
            anchors[event.anchor] = value
        return value

    try:
        documents = [build(event, 0) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # the scanner reads ahead, and so can meet its own, higher bound first
            raise limits.too_deep() from None
        raise ValueError(" ".join(str(error).replace('in "<unicode string>", ', "at ").split())[:200]) from None
    documents = [document for document in documents if document is not None]
    if len(documents) > 1 and all(isinstance(document, dict) for document in documents):  # each launch appended one
        return _mapping((pair for document in documents for pair in document.items()), merges)
    return next(iter(documents), None)


@lru_cache(maxsize=4096)  # the configs of a sweep are nearly the same
def _scalar(text: str) -> Any:
    if (word := text.lower()) in _YAML_WORDS or word in _YAML_FLAGS:
        return _YAML_FLAGS.get(word, _YAML_WORDS.get(word))
    if _YAML_HEX.fullmatch(text):
        return int(text, 16)
    return typed(text.replace("_", "") if text[0] != "_" and _YAML_GROUPED.fullmatch(text) else text)


def _mapping(pairs: Iterable[Any], merges: Iterator[int]) -> dict[Any, Any]:
    mapping: dict[Any, Any] = {}
    for key, value in pairs:
        if key == "<<":
            for base in value if isinstance(value, list) else [value]:
                for name in base if isinstance(base, dict) else ():
                    if next(merges, None) is None:
                        raise limits.too_many_values()
                    mapping.setdefault(name, base[name])
        elif not isinstance(key, list | dict):
            mapping[key] = value
    return mapping


def _untagged(tag: str, value: Any, merges: Iterator[int]) -> Any:
    kind = tag.removeprefix(_PYTHON_TAG)
    if kind.endswith("collections.OrderedDict") and isinstance(value, list):
        pairs = value[0] if value and isinstance(value[0], list) else []
        return _mapping((pair for pair in pairs if isinstance(pair, list) and len(pair) == 2), merges)
    if kind == tag or kind == "tuple" or kind.startswith("object:"):
        return value
    return f"<{kind.rpartition(':')[2]}>"


def indented(lines: Iterable[str]) -> dict[str, Any]:
    """`key: value` lines that nest by indentation, as consoles print them. Lists and other lines are passed over."""
    root: dict[str, Any] = {}
    levels: list[tuple[int, dict[str, Any]]] = [(-1, root)]
    for line in lines:
        key, colon, text = line.strip().partition(":")
        if not colon or key.startswith("- "):
            continue
        depth = len(line.expandtabs()) - len(line.expandtabs().lstrip())
        while levels[-1][0] >= depth:
            levels.pop()
        if text := text.strip():
            levels[-1][1][key] = _scalar(text)
        elif len(levels) < limits.NESTING:
            levels.append((depth, levels[-1][1].setdefault(key, {}) if key not in levels[-1][1] else {}))
    return root
