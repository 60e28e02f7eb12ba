"""Parsing a user's Python. It is never run."""

from __future__ import annotations

import ast
import warnings

NO_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError)  # what the parser raises for text that it refuses


def python_tree(source: str | bytes) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the parser would print its remarks on old escapes over the screen
        return ast.parse(source)
