"""The syntax of expressions over metrics. Python's parser reads them, and nothing is ever run as code."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from rltui.model.text import printable, regex

LONGEST = 1000  # characters
DEEPEST = 50  # operations within each other
MOST_MATCHES = 200  # metrics in one sum
MOST_NAMED = 100  # expressions of one run, or in one project's file
LONGEST_NAME = 100  # characters

AXES = ("step", "elapsed")
POINTWISE = ("abs", "log", "exp", "sqrt")
ALONG = ("cummax", "cummin", "cumsum", "diff", "smooth")
TO_NUMBER = ("first", "last", "min", "max", "mean", "best", "final", "at")
FUNCTIONS = (*POINTWISE, "sum", *ALONG, *TO_NUMBER)
_USAGE = {"smooth": "smooth(x, points)", "at": "at(x, step)", "sum": "sum({reward/*})"}
_OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_ONLY_OPERATORS = "the operators are + - * / and **"

_BRACED = regex(r"\{([^{}]*)\}")
_TOKEN = regex(r"(?:[0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9]+)?|(?P<word>[^\W\d]\w*)|//|\S")
_CALL = regex(r"\w\(")


class ExpressionError(ValueError):
    """Its message names the mistake, and is printable."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class Node(NamedTuple):
    operation: str  # an operator, a function, an axis, "negative", "number" or "name"
    arguments: tuple[Node, ...] = ()
    name: str = ""  # what stood in braces, for "name" and "sum"
    number: float = 0.0

    def walk(self) -> Iterator[Node]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()


@lru_cache(1024)
def is_expression(text: str) -> bool:
    """Whether it is meant as one, right or wrong, and not as a metric's name or a glob."""
    if "{" in text or "}" in text or _CALL.search(text):
        return True
    try:
        return bool(parse(text).arguments)
    except ExpressionError:
        return False


@lru_cache(1024)
def parse(text: str) -> Node:
    """Raises ExpressionError."""
    if len(text) > LONGEST:
        raise ExpressionError(f"an expression may have {LONGEST:,} characters, and this has {len(text):,}")
    pieces = _BRACED.split(text)
    names = pieces[1::2]
    _check_tokens(" ".join(pieces[::2]))
    # Python reads `{0}` as a set, so each name stands in its braces by its number.
    source = "".join(f"{{{place // 2}}}" if place % 2 else piece for place, piece in enumerate(pieces))
    try:
        return _node(ast.parse(" ".join(source.split()), mode="eval").body, names, 0)
    except (RecursionError, MemoryError):
        raise _too_deep() from None
    except SyntaxError:
        if source.count("(") > DEEPEST:
            raise _too_deep() from None
        if source.rstrip().endswith(tuple("+-*/")) or not source.strip():
            raise ExpressionError("a value is missing at the end") from None
        raise ExpressionError("a number is misspelt, or an operator or a value is missing") from None


def _too_deep() -> ExpressionError:
    return ExpressionError(f"an expression may be {DEEPEST} operations deep")


def _check_tokens(text: str) -> None:
    """Of all that stands outside braces."""
    for found in _TOKEN.finditer(text):
        token = found[0]
        if found["word"]:
            if text[found.end() :].lstrip().startswith("(") and token not in FUNCTIONS:
                raise ExpressionError(f"{token:.40} is no function; they are {', '.join(FUNCTIONS)}")
            if token not in FUNCTIONS + AXES:
                raise ExpressionError(f"{token:.40} is unknown; a metric's name goes in braces, as in {{train/loss}}")
        elif token in ("{", "}"):
            raise ExpressionError("a { is not closed" if token == "{" else "a } closes nothing")
        elif token not in "+-*/()," and not any(sign in "0123456789" for sign in token):
            raise ExpressionError(f"{token} is not allowed; {_ONLY_OPERATORS}")
    if unclosed := text.count("(") - text.count(")"):
        raise ExpressionError("a ( is not closed" if unclosed > 0 else "a ) closes nothing")


def _node(tree: ast.expr, names: list[str], depth: int) -> Node:
    if depth > DEEPEST:
        raise _too_deep()

    def below(*trees: ast.expr) -> tuple[Node, ...]:
        return tuple(_node(one, names, depth + 1) for one in trees)

    match tree:
        case ast.Constant(int() | float() as number):
            return Node("number", number=float(str(number)))  # as text, one that is too large becomes infinite
        case ast.Set([ast.Constant(int() as place)]):
            if not names[place].strip():
                raise ExpressionError("{} needs a metric's name in it")
            return Node("name", name=names[place])
        case ast.Name(word) if word in AXES:
            return Node(word)
        case ast.Name(word):
            raise ExpressionError(f"{word} is a function: write {_usage(word)}")
        case ast.UnaryOp(ast.USub(), operand):
            return Node("negative", below(operand))
        case ast.UnaryOp(ast.UAdd(), operand):
            return below(operand)[0]
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return Node(_OPERATORS[type(operator)], below(left, right))
        case ast.Call(ast.Name(word), arguments, []) if word in FUNCTIONS:
            return _call(word, below(*arguments))
        case ast.Tuple([_, *_]):
            raise ExpressionError("a comma belongs only in smooth(x, points) and at(x, step)")
    raise ExpressionError("an operator or a value is missing")


def _usage(function: str) -> str:
    return _USAGE.get(function, f"{function}(x)")


def _call(function: str, arguments: tuple[Node, ...]) -> Node:
    usage = _usage(function)
    if len(arguments) != usage.count(",") + 1:
        raise ExpressionError(f"{function} takes {'two values' if ',' in usage else 'one value'}: write {usage}")
    if function != "sum":
        return Node(function, arguments)
    if arguments[0].operation != "name":
        raise ExpressionError(f"sum adds the metrics that match a glob, as in {usage}; cumsum adds along the steps")
    return Node("sum", name=arguments[0].name)


def check_named(name: str, text: object) -> None:
    """Raises ExpressionError unless this expression can be kept under this name."""
    if not 0 < len(name) <= LONGEST_NAME or name != printable(name).strip() or is_expression(name):
        raise ExpressionError(f"a name has 1 to {LONGEST_NAME} characters, and is no expression itself")
    if not isinstance(text, str):
        raise ExpressionError("an expression is text, in quotes")
    parse(text)


def in_order(named: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The names, each after those that its expression uses; and apart from them those in a cycle, with the fault."""
    uses = {name: {node.name for node in parse(text).walk()} for name, text in named.items()}
    faults: dict[str, str] = {}
    while True:
        left = [name for name in named if name not in faults]
        graph = {name: [other for other in left if other in uses[name]] for name in left}
        try:
            return list(TopologicalSorter(graph).static_order()), faults
        except CycleError as error:
            cycle = error.args[1][::-1]
            faults |= dict.fromkeys(cycle, f"it is defined by itself, as {' uses '.join(cycle)}")
