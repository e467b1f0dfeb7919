"""The built wheel, in an environment of its own that borrows only the libraries from this one."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from helpers import ROOT, needs_sandbox, write

from gamekit.errors import InputError, needs_extra


@needs_sandbox
def test_the_wheel_plays_trains_and_reports_and_writes_nothing_into_itself():
    build = pytest.importorskip("hatchling.builders.wheel").WheelBuilder(str(ROOT)).build
    [wheel] = build(directory=os.path.abspath("dist"), versions=["standard"])
    venv.create("env", symlinks=True)
    install = "-m pip --python env install -q --no-deps --no-index --no-compile".split()
    subprocess.run([sys.executable, *install, wheel], check=True)
    [packages] = Path("env").absolute().glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    installed = sorted(packages.rglob("*"))
    write("agents/__init__.py", "raise ImportError('a student has a package of this name')")

    def run(program, *arguments):
        environment = os.environ | {"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [f"env/bin/{program}", *arguments],
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def arena(line):
        return run("arena", *line.split())

    assert run("python", "-c", "import arena; arena.solve; print(arena.__file__)").startswith(
        str(packages)
    )
    assert json.loads(arena("play demo.toml --games 2 --time 5ms --json"))["games"] == 12
    arena("new bot.py")
    match = (
        "play isolation bot.py expert:nodes=1000 alphazero:simulations=0 --games 2 --out run --json"
    )
    assert not any(sum(row["forfeits"].values()) for row in json.loads(arena(match))["standings"])
    brief = "--minutes 0.001 --set learning.positions=64 --set evaluation.games=2"
    arena(f"train isolation-7x7.toml {brief} --workers 1 --out net")
    for folder, sign in (("run", "drawings.isolation"), ("net", "Policy loss")):
        assert sign in Path(arena(f"report {folder}").strip()).read_text()
    assert sorted(packages.rglob("*")) == installed
    assert not {"tests", "benchmarks", "docs"} & {path.name for path in packages.iterdir()}
    for name in (
        "golite/patterns.safetensors",
        "jass/drawing.js",
        "arena/configs/train/alphago/0-games.toml",
    ):
        assert (packages / name).is_file()


def test_a_missing_extra_is_named_with_the_libraries_that_the_project_lists_for_it():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    own = {f"{project['name']}[{name}]": libraries for name, libraries in extras.items()}
    for name in extras.keys() - {"dev"}:
        with pytest.raises(InputError) as refusal, needs_extra(name):
            import not_installed  # noqa: F401
        words, command = str(refusal.value).split("pip install")
        assert f"{project['name']}[{name}]" in words
        assert shlex.split(command) == [x for each in extras[name] for x in own.get(each, [each])]
