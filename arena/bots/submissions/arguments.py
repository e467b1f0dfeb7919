"""The arguments of a bot's player: from the options of its spec, or from its own service."""

import ast
import contextlib
import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from arena.bots.submissions.outline import (
    last_name,
    parse,
)
from arena.bots.submissions.services import WithoutEnvironment, served, steps_for
from arena.bots.submissions.specs import Bot
from arena.play.seat import Forfeit

_WORDS = {"true": True, "false": False, "none": None}
# How a script fails where it lacks a variable of its environment, or its command line.
_UNSET = (LookupError, NameError, SystemExit)
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def keywords_for(function: Callable[..., Any], options: dict[str, str]) -> dict[str, Any]:
    """Remove from `options` those that a function or class takes, and return them as values."""
    if not options:
        return {}
    parameters = inspect.signature(function).parameters.values()
    by_name = {each.name.lower(): each for each in parameters if each.kind not in _VARIADIC}
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
    module = sys.modules.get(function.__module__)
    keywords = {}
    for key in list(options):
        if parameter := by_name.get(key):
            keywords[parameter.name] = _value_for(parameter, options.pop(key), module)
        elif takes_any:
            keywords[key] = _value(options.pop(key))
    return keywords


def require_arguments(build: Callable[..., Any], passed: int) -> None:
    """Forfeit if the constructor needs more arguments than the `passed` that its course gives."""
    with contextlib.suppress(ValueError):  # a built-in base class has no signature
        for each in [*inspect.signature(build).parameters.values()][passed:]:
            if each.default is each.empty and each.kind not in _VARIADIC:
                raise Forfeit(
                    "crash",
                    f"its constructor needs the argument {each.name}. "
                    f"Give it a default in __init__, or add :{each.name}=VALUE",
                )


def _value_for(parameter: inspect.Parameter, text: str, module: object) -> Any:
    """Convert an option's text to the type of the parameter's default.

    If the default is a function, the text names another one in the same module.
    """
    default = None if parameter.default is parameter.empty else parameter.default
    if isinstance(default, str) or parameter.annotation in (str, "str"):
        return text
    if callable(default) and hasattr(module, text):
        return getattr(module, text)
    value = _value(text)
    if isinstance(default, int | float) and isinstance(value, str):
        wanted = "true or false" if isinstance(default, bool) else "a number"
        raise Forfeit("crash", f'{parameter.name} cannot be "{text}". It takes {wanted}.')
    return float(value) if isinstance(default, float) and value is not None else value


def _value(text: str) -> Any:
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)


def as_served(player: Any, bot: Bot, home: Path) -> Any:
    """`player`, a class, with the arguments bound that its jass-kit service would pass.

    Only the statements of the service that those arguments depend on are run.
    """
    path = home / bot.service
    call = [call for call in served(path.read_bytes()) if last_name(call.func) == bot.player][-1]
    script = parse(path.read_bytes())
    assert script
    call, script = map(WithoutEnvironment().visit, (call, script))
    typed = {key for key, _ in bot.options}
    values = dict(zip(inspect.signature(player).parameters, call.args, strict=False))
    values |= {each.arg: each.value for each in call.keywords if each.arg}
    values = {name: value for name, value in values.items() if name.lower() not in typed}
    scope: dict[str, Any] = {"__file__": str(path), "__name__": path.stem}
    sys.argv = [str(path)]
    for step in steps_for([*values.values()], call, script):
        with contextlib.suppress(*_UNSET, SyntaxError):  # as is `return`, outside its function
            exec(compile(ast.Module([step], []), path, "exec"), scope)
    given = {}
    for name, value in values.items():
        try:
            given[name] = eval(compile(ast.Expression(value), path, "eval"), scope)
        except _UNSET:
            sys.stderr.write(f"{bot.service} has no value for {name} here. Add :{name}=VALUE\n")
    return functools.partial(player, **given)
