"""The budget in a training script's one call of `learn`. The script is parsed and never run.

Whatever could make the total other than it looks (a loop, a second assignment, `setattr`) gives no answer.
"""

from __future__ import annotations

import ast
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence

from rltui.model import Budget, Value
from rltui.model.process import FROM_COMMAND, FROM_SCRIPT
from rltui.model.python import NO_PYTHON, python_tree

LONGEST_SCRIPT = 1 << 19  # bytes; the parser needs about 200 for each
_Function = ast.FunctionDef | ast.AsyncFunctionDef
_REPEATS = (ast.For, ast.AsyncFor, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)
_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: math.pow,
}
_PARSERS = ("parse_args", "parse_known_args")
_REWRITES_ARGUMENTS = {"setattr", "set_defaults", "__dict__", "fromfile_prefix_chars", "namespace", "configargparse"}


class _Unclear(Exception):
    """The script does not settle the total."""


def script_budget(source: bytes, name: str, settings: Mapping[str, tuple[str, Value]]) -> Budget | None:
    """`settings` are the process's arguments, which replace the defaults."""
    try:
        script = _Script(python_tree(source), settings)
        call = _only([node for node in script.nodes if isinstance(node, ast.Call) and _called(node) == "learn"])
        assert isinstance(call, ast.Call)
        script.check_runs_once(call)
        total = script.number(_keyword(call, "total_timesteps") or _only(call.args[:1]))
    except (_Unclear, ArithmeticError, *NO_PYTHON):
        return None
    where = FROM_COMMAND + script.given if script.given else f"{FROM_SCRIPT}{name} line {call.lineno}"
    return Budget(total, source=where) if 0 < total < math.inf else None


def _only(nodes: Sequence[ast.AST]) -> ast.AST:
    if len(nodes) != 1:
        raise _Unclear
    return nodes[0]


def _called(node: ast.AST) -> str:
    return _word(node.func) if isinstance(node, ast.Call) else ""


def _word(node: ast.AST) -> str:
    """The name that a node mentions or binds."""
    found = next(filter(None, (getattr(node, field, None) for field in ("id", "attr", "arg", "asname", "name"))), "")
    return found if isinstance(found, str) else ""


def _keyword(call: ast.Call, name: str) -> ast.expr | None:
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


class _Script:
    def __init__(self, tree: ast.Module, settings: Mapping[str, tuple[str, Value]]) -> None:
        self.nodes = list(ast.walk(tree))
        self.given = ""  # the argument that the total came from, if it was on the command line
        self._parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self._settings = settings
        self._steps = iter(range(200))  # constants that each use the one before twice would take for ever

    def _above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            yield (node := self._parents[node])

    def _scope(self, node: ast.AST) -> ast.AST:
        return next(one for one in self._above(node) if isinstance(one, _Function | ast.ClassDef | ast.Module))

    def check_runs_once(self, node: ast.AST) -> None:
        if any(isinstance(one, _REPEATS) for one in self._above(node)):
            raise _Unclear
        if isinstance(scope := self._scope(node), _Function):
            self.check_runs_once(self._caller(scope))

    def _caller(self, function: _Function) -> ast.Call:
        """A function that is handed to another, such as Optuna's `optimize`, may run any number of times."""
        use = _only([n for n in self.nodes if isinstance(n, ast.Name | ast.Attribute) and _word(n) == function.name])
        call = self._parents[use]
        if not isinstance(call, ast.Call) or call.func is not use:
            raise _Unclear
        return call

    def number(self, node: ast.AST) -> float:
        if next(self._steps, None) is None:
            raise _Unclear
        match self._meaning(node):
            case ast.Constant(value=int() | float() | str() as value) if not isinstance(value, bool):
                return float(value)
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](self.number(left), self.number(right))
            case ast.Call(func=ast.Name(id="int" | "float" | "round"), args=[inner]):
                return self.number(inner)
            case ast.Attribute(value=owner, attr=name):
                return self._argument(self._meaning(owner), name)
            case ast.Subscript(value=ast.Name() as owner, slice=ast.Constant(value=key)):
                return self.number(self._entry(owner, key))
        raise _Unclear

    def _meaning(self, node: ast.AST) -> ast.AST:
        """What a name stands for, if it is bound once."""
        if not isinstance(node, ast.Name):
            return node
        if any(isinstance(one, ast.Global | ast.Nonlocal) and node.id in one.names for one in self.nodes):
            raise _Unclear
        bound = [
            one
            for one in self.nodes
            if (isinstance(one, ast.arg | ast.alias) or (isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)))
            and _word(one) == node.id
        ]
        scopes = (one for one in self._above(node) if isinstance(one, _Function | ast.Module))
        binding = _only(next(filter(None, ([one for one in bound if self._scope(one) is s] for s in scopes)), []))
        statement = self._parents[binding]
        if isinstance(binding, ast.arg) and isinstance(function := self._scope(binding), _Function):
            return self._meaning(self._parameter(function, binding.arg))
        if isinstance(statement, ast.Tuple) and statement.elts[0] is binding:
            value = getattr(self._parents[statement], "value", None)
            if value and _called(value) == "parse_known_args":
                return self._meaning(value)
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            return self._meaning(statement.value)
        raise _Unclear

    def _parameter(self, function: _Function, name: str) -> ast.expr:
        call, own = self._caller(function), function.args
        spread = any(isinstance(one, ast.Starred) for one in call.args) or any(not one.arg for one in call.keywords)
        if spread or function.decorator_list or not isinstance(call.func, ast.Name):  # click and Hydra pass their own
            raise _Unclear
        names = [one.arg for one in (*own.posonlyargs, *own.args)]
        values: dict[str, ast.expr | None] = dict(zip(reversed(names), reversed(own.defaults), strict=False))
        values |= zip((one.arg for one in own.kwonlyargs), own.kw_defaults, strict=True)
        values |= zip(names, call.args, strict=False)
        if not (value := _keyword(call, name) or values.get(name)):
            raise _Unclear
        return value

    def _entry(self, owner: ast.Name, key: object) -> ast.AST:
        table = self._meaning(owner)
        uses = [self._parents[one] for one in self.nodes if isinstance(one, ast.Name) and one.id == owner.id]
        changed = any(_word(use) == "update" or isinstance(getattr(use, "ctx", None), ast.Store) for use in uses)
        if changed or not isinstance(table, ast.Dict) or None in table.keys:
            raise _Unclear
        return _only([v for k, v in zip(table.keys, table.values, strict=True) if getattr(k, "value", None) == key])

    def _argument(self, owner: ast.AST, name: str) -> float:
        """An option of argparse, or a field of the dataclass that tyro fills."""
        stored = (one for one in self.nodes if isinstance(one, ast.Attribute) and isinstance(one.ctx, ast.Store))
        if any(one.attr == name for one in stored) or not _REWRITES_ARGUMENTS.isdisjoint(map(_word, self.nodes)):
            raise _Unclear
        flags, default = self._field(owner, name) if _called(owner) == "cli" else self._option(owner, name)
        for given, (spelled, value) in reversed(list(self._settings.items())):
            if given in flags:
                self.given = spelled
                return float(str(value))
            if spelled.startswith("--") and any(flag.startswith(given) for flag in flags):  # perhaps cut short
                raise _Unclear
        if default is None:
            raise _Unclear
        return self.number(default)

    def _field(self, owner: ast.AST, name: str) -> tuple[list[str], ast.expr | None]:
        assert isinstance(owner, ast.Call)
        kind = _word(_only([*owner.args, *(one.value for one in owner.keywords)]))
        lines = [line for one in self.nodes if isinstance(one, ast.ClassDef) and one.name == kind for line in one.body]
        field = _only([line for line in lines if isinstance(line, ast.AnnAssign) and _word(line.target) == name])
        assert isinstance(field, ast.AnnAssign)
        return [name], field.value

    def _option(self, owner: ast.AST, name: str) -> tuple[list[str], ast.expr | None]:
        own = {one.name: one for one in self.nodes if isinstance(one, ast.FunctionDef)}
        parsing = [one for one in ast.walk(own.get(_called(owner), owner)) if _called(one) in _PARSERS]
        if any(isinstance(one, ast.Call) and one.args for one in parsing) or not parsing:
            raise _Unclear
        options = []
        for call in self.nodes:
            if isinstance(call, ast.Call) and _called(call) == "add_argument":
                spelled = [str(getattr(one, "value", "")) for one in call.args]
                spelled.sort(key=lambda flag: not flag.startswith("--"))
                flags = [flag.lstrip("-").replace("-", "_") for flag in spelled if flag.startswith("-")]
                if flags and getattr(_keyword(call, "dest"), "value", flags[0]) == name:
                    options.append((flags, _keyword(call, "default")))
        if len(options) != 1:
            raise _Unclear
        return options[0]
