"""Settings and Python literals as logs print them. Nothing here evaluates its input."""

from __future__ import annotations

import ast
import math
from collections.abc import Mapping
from typing import Any

from rltui.formats.grammars.numbers import NUMBER, number
from rltui.model import Config, limits
from rltui.model.config import lookup
from rltui.model.text import regex

NAN = math.nan

_WORDS = {"true": True, "false": False, "none": None, "null": None, "nan": NAN, "inf": math.inf}
_INTEGER = regex(r"[-+]?(?:0|[1-9]\d{0,30}|[1-9]\d{0,2}(?:_\d{3}){1,9})")
_FLOAT = regex(rf"(?![-+]?\d+$)(?:{NUMBER}|[-+]?\d+\.)")
_MAX_LITERAL = 1 << 20  # characters; the parser needs about 200 bytes for each
_OBJECT = regex(r"(?<=[ (\[=])<[\w.]+[ :][^<>\n]{0,300}>(?=[,)\]}])")
# Python's parser sends a warning about an unknown escape, as in a Windows path, and about a keyword glued to a number.
# A filter would hold for all threads and so for the caller too: the parser is given no such text instead.
_ESCAPE = regex(r"""(\\[\\'"abfnrtvxuU0-3\n])|\\""")
_GLUED = regex(r"\d\.?(?:and|else|for|i[fns]|not|or)")
_STRING = regex(r"""'(?:[^'\\\n]|\\.)*'?|"(?:[^"\\\n]|\\.)*"?""")


def typed(text: str) -> Any:
    """The value that Python's `str` would print so, or else the text itself."""
    text = text.strip()
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    if text.endswith((")", "]", "}", "'", '"')) and (value := literal(text)) is not None:
        return value
    return text


def literal(text: str) -> Any:
    """A printed Python value, or None. Also reads `nan`, `np.float64(1)`, `OrderedDict(...)` and `Namespace(...)`.

    Any other object inside it stays as its text.
    """
    if len(text) > _MAX_LITERAL:
        return None
    text = _ESCAPE.sub(lambda found: found[1] or r"\\", text)
    for attempt in dict.fromkeys((text, _OBJECT.sub(lambda found: repr(found[0]), text))):
        if _GLUED.search(attempt) and _GLUED.search(_STRING.sub("", attempt)):
            continue
        try:
            return _build(ast.parse(attempt.strip(), mode="eval").body, 0)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError, OverflowError):
            continue
    return None


def open_brackets(line: str) -> int:
    """How many more brackets a line of a literal opens than it closes."""
    signs = _STRING.sub("", line)
    return sum(map(signs.count, "([{")) - sum(map(signs.count, ")]}"))


def _build(node: ast.expr, depth: int) -> Any:
    if depth > limits.NESTING:
        raise ValueError("too deep")
    depth += 1
    match node:
        case ast.Constant(value=int() as value) if abs(value) > 1e300:
            raise ValueError("too large")
        case ast.Constant(value=value):
            return value
        case ast.Name(id=word) if word.lower() in _WORDS:
            return _WORDS[word.lower()]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_build(operand, depth)
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return [_build(item, depth) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_build(k, depth)): _build(v, depth) for k, v in zip(keys, values, strict=True) if k}
        case ast.Call(func=ast.Name(id="OrderedDict"), args=[pairs]):
            return dict(_build(pairs, depth))
        case ast.Call(func=ast.Name(id="Namespace"), keywords=keywords):
            return {keyword.arg: _build(keyword.value, depth) for keyword in keywords}
        case ast.Call(func=ast.Attribute(value=ast.Name(id="np")), args=[inner]):
            return _build(inner, depth)
    if depth == 1:
        raise ValueError("not a literal")
    return ast.unparse(node)


def numbers_in(record: Mapping[str, Any], prefix: str = "", depth: int = 0) -> dict[str, float]:
    """The numbers of a nested record under `a/b` names. Flags, text and lists are not numbers."""
    if depth > limits.NESTING:
        raise limits.too_deep()
    found: dict[str, float] = {}
    for key, value in record.items():
        kind = type(value)
        if kind is float or (kind is int and abs(value) < 1e308):  # `is_number`, without a call for each value
            found[prefix + key] = value
        elif kind is dict:
            found.update(numbers_in(value, f"{prefix}{key}/", depth + 1))
    return found


def amount(config: Config, *names: str) -> float | None:
    """The first of these config values that is a finite number above zero."""
    for name in names:
        value = lookup(config, name)
        if isinstance(value, int | float | str) and not isinstance(value, bool):
            found = number(str(value))
            if found is not None and 0 < found < math.inf:
                return found
    return None
