"""What a source file does, as a hash. Comments, docstrings, layout, seeds, output paths and secrets do not move it."""

from __future__ import annotations

import ast
import hashlib
import re
from collections.abc import Iterator

from rltui.model.python import NO_PYTHON, python_tree
from rltui.model.secrets import MASK, is_secret, masked_text
from rltui.model.text import regex
from rltui.vocabulary.config_keys import SEED_IN_TEXT, is_seed, noise_of

_SEEDING = regex(r"(?:PRNGKey|random\.key|SeedSequence|seed_everything|manual_seed_all)$")
_COMMENT = regex(r"(?:^|\s)#[^\"']*$|^\s*#.*")
_SEED_IN_LINE = regex(r"(seed[\"']?\s*[-_=:( ]?\s*)\d+", re.IGNORECASE)


def fingerprint(text: str) -> str:
    """Of the text before masking, which can break its syntax. What is no Python is taken line by line."""
    try:
        tree = python_tree(text.lstrip("\ufeff"))
        noise = {value for node in ast.walk(tree) for name, value in _named(node) if _is_noise(name, value)}
        words = list(_words(tree, noise))
    except NO_PYTHON:
        lines = (_COMMENT.sub("", line).rstrip() for line in masked_text(text).splitlines())
        words = [_SEED_IN_LINE.sub(r"\1", line) for line in lines if line]
    return hashlib.sha256("\n".join(words).encode(errors="replace")).hexdigest()[:16]


def _words(node: object, noise: set[ast.AST]) -> Iterator[str]:
    """Unlike `ast.dump`, it leaves out empty fields, of which each version of Python has more."""
    if isinstance(node, list):
        for part in node:
            yield from _words(part, noise)
    elif not isinstance(node, ast.AST):
        yield ascii(SEED_IN_TEXT.sub("seed", masked_text(node)) if isinstance(node, str) else node)
    elif node in noise:
        yield MASK
    elif not _does_nothing(node):
        yield type(node).__name__
        for name, value in ast.iter_fields(node):
            if name != "kind" and (inner := [] if value is None else list(_words(value, noise))):
                yield from (name, *inner, "end")


def _does_nothing(node: ast.AST) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _named(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """The values to which this piece of code gives a name."""
    if isinstance(node, ast.Assign):
        yield _name(node.targets[0]), node.value
    elif isinstance(node, ast.AnnAssign) and node.value:
        yield _name(node.target), node.value
    elif isinstance(node, ast.For):
        yield _name(node.target), node.iter
    elif isinstance(node, ast.keyword):
        yield node.arg or "", node.value
    elif isinstance(node, ast.Dict | ast.arguments):
        yield from ((_name(key), value) for key, value in _pairs(node) if key and value)
    elif isinstance(node, ast.Call) and node.args:
        called = _name(node.func)
        if is_seed(called) or _SEEDING.search(called):
            yield "seed", node.args[0]
        option = _name(node.args[0]).lstrip("-")  # as in `add_argument("--seed", default=1)`
        yield from ((option, one.value) for one in node.keywords if one.arg == "default")


def _pairs(node: ast.Dict | ast.arguments) -> Iterator[tuple[ast.AST | None, ast.AST | None]]:
    if isinstance(node, ast.Dict):
        yield from zip(node.keys, node.values, strict=True)
    else:
        yield from zip(reversed(node.posonlyargs + node.args), reversed(node.defaults), strict=False)
        yield from zip(node.kwonlyargs, node.kw_defaults, strict=True)


def _name(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_name(node.value)}.{node.attr}"
    if isinstance(node, ast.Subscript):
        return _name(node.slice)
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, str) else ""
    return node.id if isinstance(node, ast.Name) else node.arg if isinstance(node, ast.arg) else ""


def _is_noise(name: str, value: ast.AST) -> bool:
    """Only what is written out counts: `seed = pick(level)` is code like any other."""
    if isinstance(value, ast.Constant) and isinstance(value.value, str):
        # With numbers for values, it goes by the name alone, and takes no path that may be read for an output.
        return is_secret(name, value.value) or noise_of(name, [1, 2], 2, ()) is not None
    if isinstance(value, ast.Call) and _name(value.func) == "range":
        parts: list[ast.AST] = list(value.args)
    else:
        parts = list(value.elts) if isinstance(value, ast.List | ast.Tuple) else [value]
    return all(isinstance(part, ast.Constant) and type(part.value) is int for part in parts) and is_seed(name)
