"""The manual's examples run, and its tables keep up with the code."""

import re

import msgspec
import pytest
from helpers import ROOT

from agents.training.config import TrainingConfig
from arena.config import Config
from arena.stats.standings import Standing
from gamekit.records import GameRecord

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", ["bots", "tournaments"])
def test_python_examples_run(page, capsys):
    for code in re.findall(
        r"```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL
    ):
        exec(code, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]*)(?:#([^)]*))?\)", page.read_text())
    for name, heading in targets:
        text = (page.parent / name if name else page).read_text()
        headings = [
            title.lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", text, re.MULTILINE)
        ]
        assert not heading or heading in headings, (name, heading)


def keys_of(struct):
    for field in msgspec.structs.fields(struct):
        yield from keys_of(field.type) if hasattr(field.type, "__struct_fields__") else [field.name]


@pytest.mark.parametrize(
    ("struct", "pages"),
    [
        (GameRecord, "formats"),
        (Standing, "formats"),
        (TrainingConfig, "training"),
        (Config, "tournaments leagues"),
    ],
)
def test_every_key_is_documented(struct, pages):
    text = "".join((ROOT / f"docs/{page}.md").read_text() for page in pages.split())
    words = set(re.findall(r"\w+", " ".join(re.findall("`([^`\n]+)`", text)).replace("g-p", "g_p")))
    assert set(keys_of(struct)) - words <= {"folder"}
