"""The paths that Python code opens, as far as its source tells. `*` stands for a part that it does not tell.

Where the source is unclear, a path counts as read and not as written: that costs a fit, and never a stale score.
"""

import ast
import itertools
import posixpath
import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

Scope = ChainMap[str, list[Any]]
"""For each name, all that is ever bound to it: strings, and expressions with their own scopes."""
Function = ast.FunctionDef | ast.AsyncFunctionDef

_UNKNOWN = frozenset("*")
_MOST_VALUES = 256

# Each is given the value that it is a method of, if any, and then its arguments.
_BUILDERS: dict[str, Callable[..., str]] = {
    **dict.fromkeys(["Path", "PurePath", "join", "joinpath", "glob", "iglob"], posixpath.join),
    **dict.fromkeys(["str", "fspath", "abspath", "realpath", "normpath", "absolute", "resolve"], lambda path: path),
    **dict.fromkeys(["expanduser", "as_posix", "sorted", "list", "tuple"], lambda path: path),
    "dirname": posixpath.dirname,
    "iterdir": lambda folder: f"{folder}/*",
    "rglob": lambda folder, pattern: f"{folder}/**/{pattern}",
    "with_name": lambda path, name: posixpath.join(posixpath.dirname(path), name),
    "with_suffix": lambda path, suffix: posixpath.splitext(path)[0] + suffix,
    "format": lambda text, *parts: _filled(r"\{(\d*).*?\}", text, parts),
}
_LIBRARIES = {"os", "os.path", "path", "osp", "pathlib", "glob"}

_OPENS = {"open", "File", "GFile", "ZipFile"}
_WRITES_ITSELF = {"write_text", "write_bytes", "touch"}
_WRITES_ARGUMENT = re.compile(
    r"save\w*|dump|tofile|to_(csv|json|pickle|parquet|excel)|\w*FileHandler|basicConfig|Memory"
    r"|create_file_writer|SummaryWriter|CSVLogger|ModelCheckpoint"
)
_OUTPUT_KEYWORD = re.compile(r"(cache|log|output|checkpoint)_?(dir|folder)|out")


class Paths:
    """`add` the code, then call `opened`."""

    def __init__(self, attributes: Mapping[str, list[str]]) -> None:
        self._given = attributes
        self._shared: dict[str, list[Any]] = {}
        self._functions: dict[str, tuple[Function, Scope]] = {}
        self._calls: list[tuple[ast.Call, Scope]] = []
        self._known: dict[tuple[int, int], tuple[frozenset[str], Scope]] = {}
        self._entered: set[Function] = set()

    def add(self, statements: Iterable[ast.stmt], names: Mapping[str, list[str]]) -> None:
        """The statements of one module, with what is known of its globals."""
        scope = Scope({name: list(values) for name, values in names.items()}, self._shared)
        self._visit(statements, scope)
        for name, values in scope.maps[0].items():
            self._shared.setdefault(name, []).extend(values)

    def opened(self) -> tuple[set[str], set[str]]:
        """All that is handed to a call which may open it, and the part of that which is written."""
        for call, scope in self._calls:
            if called := self._functions.get(_name(call)):
                _pass_arguments(call, scope, *called)
        used: set[str] = set()
        written: set[str] = set()
        for call, scope in self._calls:
            if _name(call) not in _BUILDERS:
                operands = [*_receiver(call), *call.args, *(keyword.value for keyword in call.keywords)]
                used |= self._any_of(operands, scope)
                written |= self._any_of(_targets(call), scope)
        return used, written

    def _visit(self, statements: Iterable[ast.stmt], scope: Scope) -> None:
        for node in _walk(statements):
            if isinstance(node, Function):
                inner = _local_scope(node, scope)
                self._functions[node.name] = node, inner
                self._visit(node.body, inner)
            elif isinstance(node, ast.Call):
                self._calls.append((node, scope))
            for target, value in _assignments(node):
                if isinstance(target, ast.Attribute):
                    self._shared.setdefault(target.attr, []).append((value, scope))
            _bind(node, scope)

    def _any_of(self, nodes: Iterable[ast.expr | None], scope: Scope) -> frozenset[str]:
        return frozenset().union(*(self._values(node, scope) for node in nodes))

    def _values(self, node: ast.expr | None, scope: Scope) -> frozenset[str]:
        key = (id(node), id(scope))
        if key not in self._known:
            self._known[key] = _UNKNOWN, scope  # What a name is while it is being defined by itself.
            self._known[key] = frozenset(self._evaluate(node, scope)) or _UNKNOWN, scope
        return self._known[key][0]

    def _evaluate(self, node: ast.expr | None, scope: Scope) -> Iterable[str]:
        match node:
            case ast.Constant(value=str(text)):
                return [text]
            case ast.Name(id=name):
                return self._bound(scope.get(name, []))
            case ast.Attribute(value=path, attr="parent"):
                return self._combined(posixpath.dirname, [path], scope)
            case ast.Subscript(value=ast.Attribute(value=path, attr="parents"), slice=ast.Constant(value=int(up))):
                return {each.rsplit("/", up + 1)[0] for each in self._values(path, scope)}
            case ast.Attribute(attr=name) if name in self._given:
                return self._given[name]
            case ast.Attribute(attr=name) if name in self._functions:  # A property.
                return self._returned(ast.Call(node, [], []), scope)
            case ast.Attribute(attr=name):
                return self._bound(self._shared.get(name, []))
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                return self._combined(posixpath.join, [left, right], scope)
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return self._combined(str.__add__, [left, right], scope)
            case ast.BinOp(left=left, op=ast.Mod(), right=right):
                parts = right.elts if isinstance(right, ast.Tuple) else [right]
                return self._combined(lambda text, *rest: _filled(r"%()[\d.]*[sd]", text, rest), [left, *parts], scope)
            case ast.JoinedStr(values=parts):
                return self._combined(lambda *texts: "".join(texts), parts, scope)
            case ast.FormattedValue(value=inner) | ast.Subscript(value=inner) | ast.NamedExpr(value=inner):
                return self._values(inner, scope)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Dict(values=items) | ast.BoolOp(values=items):
                return self._any_of(items, scope)
            case ast.IfExp(body=one, orelse=other):
                return self._any_of([one, other], scope)
            case ast.Call() if _name(node) in self._functions:
                return self._returned(node, scope)
            case ast.Call(args=arguments) if _name(node) in _BUILDERS:
                return self._combined(_BUILDERS[_name(node)], [*_receiver(node), *arguments], scope)
        return _UNKNOWN

    def _bound(self, values: list[Any]) -> Iterator[str]:
        for value in values:
            yield from [value] if isinstance(value, str) else self._values(*value)

    def _combined(self, combine: Callable[..., str], nodes: list[ast.expr], scope: Scope) -> Iterable[str]:
        choices = itertools.product(*(sorted(self._values(node, scope)) for node in nodes))
        try:
            found = [combine(*choice) for choice in itertools.islice(choices, _MOST_VALUES)]
        except TypeError:  # Some other function of that name.
            return _UNKNOWN
        return [each if each.strip("*/") else "*" for each in found]  # Arithmetic also has / and +.

    def _returned(self, call: ast.Call, scope: Scope) -> frozenset[str]:
        """For the arguments of this call alone: one helper may name both an input and a log."""
        function, shared = self._functions[_name(call)]
        if function in self._entered:
            return _UNKNOWN
        inner, body = _local_scope(function, shared.parents), list(_walk(function.body))
        _pass_arguments(call, scope, function, inner)
        for node in body:
            _bind(node, inner)
        self._entered.add(function)
        found = self._any_of([node.value for node in body if isinstance(node, ast.Return)], inner)
        self._entered.remove(function)
        return found


def _filled(field: str, template: str, parts: tuple[str, ...]) -> str:
    """Each field takes the part that its group numbers, or else the next."""
    turns = itertools.count()

    def part(match: re.Match[str]) -> str:
        place = int(match[1]) if match[1] else next(turns)
        return parts[place] if place < len(parts) else "*"

    return re.sub(field, part, template)


def _walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Like `ast.walk`, but it stays out of the functions that it meets."""
    for node in nodes:
        yield node
        if not isinstance(node, Function):
            yield from _walk(ast.iter_child_nodes(node))


def _assignments(node: ast.AST) -> list[tuple[ast.expr, ast.expr | None]]:
    match node:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            return list(zip(targets, values, strict=False))
        case ast.Assign(targets=targets, value=value):
            return [(target, value) for target in targets]
        case ast.AnnAssign() | ast.NamedExpr():
            return [(node.target, node.value)]
        case ast.For() | ast.comprehension():
            return [(node.target, node.iter)]
    return []


def _bind(node: ast.AST, scope: Scope) -> None:
    for target, value in _assignments(node):
        if isinstance(target, ast.Name):
            scope.maps[0].setdefault(target.id, []).append((value, scope))


def _local_scope(function: Function, outer: Scope) -> Scope:
    """Its parameters, with their defaults."""
    spec = function.args
    scope = outer.new_child({each.arg: [] for each in (*spec.args, *spec.kwonlyargs)})
    last = spec.args[len(spec.args) - len(spec.defaults) :]
    for parameter, default in zip([*last, *spec.kwonlyargs], [*spec.defaults, *spec.kw_defaults], strict=False):
        scope[parameter.arg].append((default, outer))
    return scope


def _pass_arguments(call: ast.Call, scope: Scope, function: Function, inner: Scope) -> None:
    names = [each.arg for each in function.args.args if each.arg not in ("self", "cls")]
    for name, value in [*zip(names, call.args, strict=False), *((each.arg, each.value) for each in call.keywords)]:
        if name and name in inner.maps[0]:
            inner[name].append((value, scope))


def _name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _receiver(call: ast.Call) -> list[ast.expr]:
    is_method = isinstance(call.func, ast.Attribute) and ast.unparse(call.func.value) not in _LIBRARIES
    return [call.func.value] if is_method else []  # type: ignore[attr-defined]


def _targets(call: ast.Call) -> list[ast.expr]:
    """The operands that this call writes to."""
    name, operands = _name(call), [*call.args, *(each.value for each in call.keywords)]
    if name in _WRITES_ITSELF:
        return _receiver(call)
    if _WRITES_ARGUMENT.fullmatch(name):
        # A path stands first or second, beside the thing to store. A table or a list there is that thing.
        return [each for each in operands[:2] if not isinstance(each, ast.Dict | ast.List | ast.Tuple)]
    if name in _OPENS:
        for place, operand in enumerate(operands):
            if isinstance(operand, ast.Constant) and re.fullmatch(r"[wax][bt+]*", str(operand.value)):
                return call.args[:1] if place and call.args else _receiver(call)
    return [each.value for each in call.keywords if _OUTPUT_KEYWORD.fullmatch(each.arg or "")]
