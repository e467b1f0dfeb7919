"""Checks with import-linter that imports point down, for the games that the catalog lists."""

import sys
import tempfile
from pathlib import Path

from importlinter.cli import lint_imports

from arena.catalog import GAME_PACKAGES, PACKAGES

CONTRACTS = f"""
[tool.importlinter]
root_packages = {list(PACKAGES)}
include_external_packages = true

[[tool.importlinter.contracts]]
name = "Imports point down, and no game imports another"
type = "layers"
layers = ["arena", "agents", "{" | ".join(GAME_PACKAGES)}", "gamekit"]

[[tool.importlinter.contracts]]
name = "Only the command line uses click and rich"
type = "protected"
protected_modules = ["click", "rich"]
allowed_importers = ["arena.cli"]
"""

with tempfile.TemporaryDirectory() as folder:
    config = Path(folder, "contracts.toml")
    config.write_text(CONTRACTS)
    sys.exit(lint_imports(str(config), no_logo=True))
