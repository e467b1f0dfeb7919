"""Rewriting a function's syntax tree into the Python that Numba compiles, with checks added."""

import ast
import builtins
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from gamekit.jit import inlining, memory, sources
from gamekit.jit.frontend import advice, checks, lists, products, reductions, walrus
from gamekit.jit.frontend.lifetimes import check_lifetimes
from gamekit.jit.frontend.names import UNKNOWN, Scope
from gamekit.jit.frontend.views import Table

_GENERATORS = ast.GeneratorExp | ast.ListComp
_DIVISIONS = ast.Div | ast.FloorDiv | ast.Mod
_FILLS = {"zeros": 0, "empty": 0, "ones": 1, "full": None}
_ZEROS = {"b": False, "i": 0, "u": 0, "f": 0.0}
_OF_A_MASK = ("sum", "any", "all")
_ON_STACK = (lists.listed, lists.filled, lists.copied, memory.scratch, memory.duplicate)


class Rewriter(ast.NodeTransformer):
    """Rewrites one function.

    `helper` makes another of the user's functions callable from compiled code. `lifted` does so for
    a function that the rewriter has made from a generator.
    """

    def __init__(
        self,
        scope: Scope,
        helper: Callable[[FunctionType], Any],
        lifted: Callable[[FunctionType], Any],
        *,
        allocates: bool,
    ) -> None:
        self._scope, self._helper, self._lifted, self._allocates = scope, helper, lifted, allocates
        self._refused = advice.NEVER | ({} if allocates else advice.WITHOUT_ALLOCATION)
        self._namespace: dict[str, Any] = {"__name__": scope.function.__module__}
        self._shared_names: set[str] = set()
        self.receiver: str | None = None
        """In a method, the name of `self`."""
        self.hints: dict[str, str] = {}
        """By parameter, what to add when an index into it is out of range."""

    def function(self, tree: ast.FunctionDef) -> FunctionType:
        """The rewritten function, without its decorators, annotations and defaults."""
        tree.decorator_list, tree.returns = [], None
        tree.args.defaults, tree.args.kw_defaults = [], [None] * len(tree.args.kwonlyargs)
        outer, self._shared_names = self._shared_names, set(walrus.shared_names(tree))
        self.generic_visit(tree)
        self._shared_names = outer
        if not self._allocates:
            check_lifetimes(tree, self._is_on_stack, self._scope.site)
        module = ast.fix_missing_locations(ast.Module([tree], []))
        made: dict[str, Any] = {}
        exec(
            compile(module, self._scope.function.__code__.co_filename, "exec"),
            self._namespace,
            made,
        )
        return made[tree.name]

    def call(self, function: Any, node: ast.AST, *args: ast.expr) -> ast.Call:
        return ast.copy_location(ast.Call(self._name(function, node), list(args), []), node)

    def _name(self, value: Any, node: ast.AST) -> ast.Name:
        name = f"_{len(self._namespace)}_{getattr(value, '__name__', 'constant').strip('<>')}"
        self._namespace[name] = value
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    def _site(self, node: ast.AST, subject: str = "", hint: str = "") -> ast.Constant:
        return ast.Constant(checks.number_of(self._scope.site(node, subject, hint)))

    def _refusal(self, node: ast.AST, complaint: str) -> Exception:
        return self._scope.site(node).error(complaint)

    def _is_on_stack(self, node: ast.AST) -> bool:
        name = getattr(getattr(node, "func", None), "id", "")
        return any(self._namespace.get(name) is maker for maker in _ON_STACK)

    def visit(self, node: ast.AST) -> Any:
        if complaint := self._refused.get(type(node)):
            raise self._refusal(node, complaint)
        if isinstance(node, ast.FunctionDef | ast.Lambda | _GENERATORS):
            with self._scope.inside(node):
                return super().visit(node)
        return super().visit(node)

    # --- Names ----------------------------------------------------------------------------------

    def visit_arg(self, node: ast.arg) -> ast.arg:
        node.annotation = None
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.visit(ast.copy_location(plain, node))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._scope.locals or node.id in self._namespace:
            return node
        if (value := self._scope.value_of(node)) is UNKNOWN:
            close = advice.did_you_mean(node.id, [*self._scope.locals, *self._scope.values])
            raise self._refusal(node, f"`{node.id}` is not defined.{close}")
        return self._constant(value, node)

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        if isinstance(node.ctx, ast.Store):
            if getattr(node.value, "id", "") == self.receiver or self._is_global(node):
                raise self._refusal(
                    node, "all games share this object, so keep what changes in the state."
                )
        elif (value := self._scope.value_of(node)) is not UNKNOWN:
            return self._constant(value, node)
        elif node.attr == "flat" and not self._allocates:
            return self.call(lists.flat, node, self.visit(node.value))
        return self.generic_visit(node)

    def _is_global(self, node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        return self._scope.value_of(node) is not UNKNOWN

    def _constant(self, value: Any, node: ast.AST) -> ast.expr:
        """A global, as compiled code can use it."""
        home = getattr(value, "__module__", None) or type(getattr(value, "__self__", 0)).__module__
        if f"{home}.".startswith(("random.", "numpy.random.")) and not self._allocates:
            raise self._refusal(node, advice.RANDOM)
        if isinstance(value, FunctionType):
            if not sources.is_outside(home):
                inlining.register(value)
            elif not sources.is_library(home):
                value = self._helper(value)
        elif isinstance(value, int) and not isinstance(value, bool):
            value = int(value)  # of an IntEnum too
        elif type(value) in (list, tuple, set, frozenset, range, dict) or (
            isinstance(value, np.ndarray) and not (self._allocates or value.dtype.names)
        ):
            return self._table(list(value) if isinstance(value, dict) else value, node)
        return self._name(value, node)

    def _table(self, value: Any, node: ast.AST) -> ast.Name:
        try:
            return self._name(Table(value), node)
        except TypeError as error:
            complaint = f"a constant table holds only numbers, and this one has {error}."
            raise self._refusal(node, complaint) from None

    def _looked_up(self, table: ast.expr, key: ast.expr, default: ast.expr | None) -> ast.expr:
        """The value of a key in a constant dict, by a linear search."""
        pairs = self._scope.value_of(table)
        keys, values = (self._table(list(part), table).id for part in (pairs, pairs.values()))
        search = f"(_v for _k, _v in zip({keys}, {values}) if _k == ({ast.unparse(key)}))"
        generator = ast.parse(search, mode="eval").body
        missing = f"`{ast.unparse(table)}` has no such key."
        return self._reduced("next", ast.copy_location(generator, table), default, missing)

    # --- Checks ---------------------------------------------------------------------------------

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        if isinstance(node.ctx, ast.Store) and self._is_global(node):
            raise self._refusal(node, advice.NEVER[ast.Global])
        if isinstance(self._scope.value_of(node.value), dict):
            return self._looked_up(node.value, node.slice, None)
        subject = ast.unparse(node.value)
        site = self._site(node, subject, self.hints.get(subject, ""))
        self.generic_visit(node)
        node.value = self.call(checks.checked, node, node.value, site)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        if isinstance(node.op, ast.MatMult):
            return self._product(node, node.left, node.right)
        if isinstance(node.op, ast.Mult) and not self._allocates:
            for items, times in ((node.left, node.right), (node.right, node.left)):
                if isinstance(items, ast.List):
                    return self._listed(items, times)
        node.left, node.right = self.visit(node.left), self._operand(node.op, node.right)
        return node

    def _product(self, node: ast.expr, *sides: ast.expr) -> ast.expr:
        site = self._site(node, hint=products.UNEQUAL)
        return self.call(products.dot, node, *map(self.visit, sides), site)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AugAssign:
        node.target, node.value = self.visit(node.target), self._operand(node.op, node.value)
        return node

    def _operand(self, operation: ast.operator, node: ast.expr) -> ast.expr:
        if not isinstance(operation, _DIVISIONS) or (isinstance(node, ast.Constant) and node.value):
            return self.visit(node)
        site = self._site(node, ast.unparse(node))
        return self.call(checks.nonzero, node, self.visit(node), site)

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        self.generic_visit(node)
        laps = f"_laps_{node.lineno}"
        limit = ast.Constant(checks.MAX_HEURISTIC_LAPS if self._allocates else checks.MAX_LAPS)
        lap = self.call(checks.next_lap, node, ast.Name(laps, ast.Load()), limit, self._site(node))
        begin, count = (
            ast.copy_location(ast.Assign([ast.Name(laps, ast.Store())], value), node)
            for value in (ast.Constant(0), lap)
        )
        node.body.insert(0, count)
        return [begin, node]

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        failure = self._failure(node, "this assertion failed.")
        test = ast.UnaryOp(ast.Not(), self.visit(node.test))
        return ast.copy_location(ast.If(test, [failure], []), node)

    def visit_Raise(self, node: ast.Raise) -> list[ast.stmt]:
        stop = ast.copy_location(ast.Raise(self._name(StopIteration, node)), node)  # ends the path
        return [self._failure(node, "the code raised an error here."), stop]

    def _failure(self, node: ast.AST, complaint: str) -> ast.stmt:
        call = self.call(checks.fail, node, self._site(node, hint=complaint))
        return ast.copy_location(ast.Expr(call), node)

    # --- Lists ----------------------------------------------------------------------------------

    def visit_List(self, node: ast.List) -> Any:
        if self._allocates or isinstance(node.ctx, ast.Store):
            return self.generic_visit(node)
        return self._listed(node, ast.Constant(1))

    def _listed(self, items: ast.List, times: ast.expr) -> ast.expr:
        if not items.elts:
            raise self._refusal(items, advice.GROWING_LIST)
        values = self.visit(_as_tuple(items))
        return self.call(lists.listed, items, values, self.visit(times), self._site(items))

    def visit_Return(self, node: ast.Return) -> Any:
        if isinstance(node.value, ast.List) and node.value.elts and not self._allocates:
            node.value = _as_tuple(node.value)
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> Any:
        last, is_search = node.comparators[-1], isinstance(node.ops[-1], ast.In | ast.NotIn)
        if is_search and isinstance(last, ast.List | ast.Set) and last.elts:
            node.comparators[-1] = _as_tuple(last)
        return self.generic_visit(node)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> Any:
        """A generator becomes a list. Code that cannot allocate has refused it by now."""
        return self.visit(ast.copy_location(ast.ListComp(node.elt, node.generators), node))

    def visit_ListComp(self, node: ast.ListComp) -> Any:
        if walrus.assigned_in(node):
            raise self._refusal(node, advice.WALRUS_IN_A_LIST)
        return self.generic_visit(node)

    def visit_SetComp(self, node: ast.SetComp) -> Any:
        """Numba has no set comprehensions, but makes a set from a list."""
        items = ast.copy_location(ast.ListComp(node.elt, node.generators), node)
        return self.call(set, node, self.visit(items))

    # --- Calls ----------------------------------------------------------------------------------

    def visit_Call(self, node: ast.Call) -> Any:
        function = self._scope.value_of(node.func)
        name = getattr(function, "__name__", "")
        rewritten = None
        if function is vars(builtins).get(name, UNKNOWN.__class__):
            rewritten = self._builtin(name, node)
        elif function is np.dot and len(node.args) == 2 and not node.keywords:
            rewritten = self._product(node, *node.args)
        elif name and function is vars(np).get(name):
            rewritten = None if self._allocates else self._numpy(name, node)
        elif function is UNKNOWN and isinstance(node.func, ast.Attribute):
            rewritten = self._method(node.func, node)
        return rewritten or self.generic_visit(node)

    def _builtin(self, name: str, node: ast.Call) -> ast.expr | None:
        args, keywords = node.args, {keyword.arg: keyword.value for keyword in node.keywords}
        if name in advice.BUILTINS_THAT_ALLOCATE and not self._allocates:
            raise self._refusal(node, advice.BUILTINS_THAT_ALLOCATE[name])
        if name in reductions.TEMPLATES and args and "key" in keywords:
            raise self._refusal(node, "`key` does not compile. Keep the best item in a for loop.")
        if name in reductions.TEMPLATES and args:
            is_loop = name not in ("len", "next") and (name == "sum" or len(args) == 1)
            if isinstance(args[0], _GENERATORS) or (is_loop and not self._allocates):
                default = next(iter([*args[1:], *keywords.values()]), None)
                return self._reduced(name, args[0], default)
        if name == "divmod" and len(args) == 2:
            return self.call(divmod, node, self.visit(args[0]), self._operand(ast.Mod(), args[1]))
        if name == "float" and len(args) == 1:
            return self._as_float(args[0])
        if name == "reversed" and len(args) == 1:
            if self._scope.value_of(getattr(args[0], "func", node)) is range:
                return self.call(_backwards, node, self.visit(args[0]))
            every = ast.Slice(step=ast.Constant(-1))
            return self.visit(ast.copy_location(ast.Subscript(args[0], every, ast.Load()), node))
        return None

    def _as_float(self, node: ast.expr) -> ast.expr:
        """Numba's `float` takes no bool."""
        if isinstance(node, ast.Constant):
            return self._name(float(ast.literal_eval(node)), node)
        return ast.copy_location(ast.BinOp(self.visit(node), ast.Mult(), ast.Constant(1.0)), node)

    def _numpy(self, name: str, node: ast.Call) -> ast.expr | None:
        if name in reductions.TEMPLATES and len(node.args) == 1 and not node.keywords:
            return self._reduced(name, node.args[0], None, over_cells=True)
        if name not in _FILLS or len(node.args) < 1 + (name == "full"):
            return None
        shape, *rest = [*node.args, *(keyword.value for keyword in node.keywords)]
        value = self.visit(rest.pop(0)) if name == "full" else ast.Constant(_FILLS[name])
        if rest or name != "full":
            given = getattr(rest[0], "value", None) if rest else float
            dtype = given if isinstance(given, str | type) else self._scope.value_of(rest[0])
            if dtype is UNKNOWN or np.dtype(dtype).kind not in _ZEROS:
                raise self._refusal(node, "give the array's type as int, float or bool.")
            value = self.call(type(_ZEROS[np.dtype(dtype).kind]), node, value)
        return self.call(lists.filled, node, self.visit(shape), value, self._site(node))

    def _method(self, method: ast.Attribute, node: ast.Call) -> ast.expr | None:
        holder, name = method.value, method.attr
        if self._scope.value_of(getattr(holder, "func", node)) is super:
            return self._inherited(name, node)
        if isinstance(table := self._scope.value_of(holder), dict):
            if name == "get" and len(node.args) == 2:
                return self._looked_up(holder, *node.args)
            if name in ("keys", "values", "items"):
                return self._table(list(getattr(table, name)()), holder)
        if self._allocates or getattr(holder, "id", "") == self.receiver:
            return None
        if name in advice.LIST_METHODS:
            raise self._refusal(node, advice.GROWING_LIST)
        if node.args or node.keywords:
            return None
        if name in ("min", "max") or (isinstance(holder, ast.Compare) and name in _OF_A_MASK):
            return self._reduced(name, holder, None, over_cells=True)
        if name in ("flatten", "ravel"):
            return self.call(lists.flat, node, self.visit(holder))
        if name == "copy":
            return self.call(lists.copied, node, self.visit(holder), self._site(node))
        return None

    def _inherited(self, name: str, node: ast.Call) -> ast.expr:
        """Turn `super().name(...)` into a direct call of the base class's function."""
        bases = self._scope.values["__class__"].__mro__[1:]
        method = next((vars(base)[name] for base in bases if name in vars(base)), None)
        if not inspect.isfunction(method):
            raise self._refusal(node, f"no base class has a method `{name}`.")
        node.args.insert(0, ast.Name(self._scope.function.__code__.co_varnames[0], ast.Load()))
        node.func = self._constant(method, node)
        self.generic_visit(node)
        return node

    def _reduced(
        self,
        name: str,
        items: ast.expr,
        default: ast.expr | None,
        complaint: str = "",
        *,
        over_cells: bool = False,
    ) -> ast.expr:
        """A call of a new function, which loops over the items."""
        generator = items if isinstance(items, _GENERATORS) else self._over(items, over_cells)
        if lost := walrus.assigned_in(generator) & self._shared_names:
            raise self._refusal(items, advice.LOST_WALRUS.format(name=min(lost)))
        variables = sorted(reductions.free_names(generator) & self._scope.locals)
        if_empty = self._failure(
            items, complaint or f"`{name}` has no items here. Give it a default."
        )
        if_empty_text = ast.unparse(ast.fix_missing_locations(if_empty))
        tree = reductions.as_function(name, generator, variables, default, if_empty_text)
        with self._scope.inside(tree):
            function = self._lifted(self.function(tree))
        args = [ast.Name(variable, ast.Load()) for variable in variables]
        return self.call(function, items, *args, *([self.visit(default)] if default else []))

    def _over(self, items: ast.expr, over_cells: bool) -> ast.GeneratorExp:
        """A row as a generator. A mask such as `board == 0` is worked out cell by cell."""
        place, item = items, ast.Name("_cell", ast.Load())
        value: ast.expr = item
        if isinstance(items, ast.Compare):
            value = ast.Compare(item, items.ops, items.comparators)
            items = items.left
        if over_cells:
            items = self.call(lists.flat, place, items)
        clause = ast.comprehension(ast.Name("_cell", ast.Store()), items, [], 0)
        return ast.copy_location(ast.GeneratorExp(value, [clause]), place)


def _as_tuple(items: ast.List | ast.Set) -> ast.Tuple:
    return ast.copy_location(ast.Tuple(items.elts, ast.Load()), items)


def _backwards(steps: range) -> range:
    last = steps.start + (len(steps) - 1) * steps.step
    return range(last, steps.start - steps.step, -steps.step)


inlining.register(_backwards)
