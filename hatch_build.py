"""Puts every package at the root into the wheel, so that a new game needs no line here."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Packages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        names = {path.parent.name for path in Path(self.root).glob("*/__init__.py")}
        if version != "editable":
            others = {name: name for name in names - {"arena", "benchmarks"}}
            build_data["force_include"] |= others | {"configs": "arena/configs"}
