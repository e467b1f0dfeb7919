"""Checks with import-linter that imports point down, between the packages and inside two."""

import sys
import tempfile
from pathlib import Path

from importlinter.cli import lint_imports

from arena.catalog import GAME_PACKAGES, PACKAGES

# From the top down. Those that share a line, between bars, do not import each other.
LAYERS = {
    "arena": [
        "__main__",
        "cli",
        "site | serving",
        "league | tuning | training",
        "pages",
        "analysis | records",
        "tournament",
        "store",
        "config",
        "bots",
        "play",
        "stats | workers | environments | nets",
        "catalog",
        "home | temporary",
    ],
    "agents": [
        "training",
        "experts",
        "neural",
        "solver | patterns | tabular | determinized | rave | local_search",
        "alphabeta | mcts | random | puzzles | rule_based",
        "heuristics",
        "agent | search",
    ],
}
CONTRACTS = f"""
[tool.importlinter]
root_packages = {list(PACKAGES)}
include_external_packages = true

[[tool.importlinter.contracts]]
name = "Imports point down, and no game imports another"
type = "layers"
layers = ["arena", "agents", "{" | ".join(GAME_PACKAGES)}", "gamekit"]

[[tool.importlinter.contracts]]
name = "No modules import each other in a ring"
type = "acyclic_siblings"
ancestors = {list(PACKAGES)}

[[tool.importlinter.contracts]]
name = "Only the command line uses click and rich"
type = "protected"
protected_modules = ["click", "rich"]
allowed_importers = ["arena.cli"]
"""
CONTRACTS += "".join(
    f"""
[[tool.importlinter.contracts]]
name = "Imports point down inside {package}, and each of its modules has a layer"
type = "layers"
containers = ["{package}"]
layers = {layers}
exhaustive = true
"""
    for package, layers in LAYERS.items()
)

with tempfile.TemporaryDirectory() as folder:
    config = Path(folder, "contracts.toml")
    config.write_text(CONTRACTS)
    sys.exit(lint_imports(str(config), no_logo=True))
