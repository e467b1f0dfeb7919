"""Bringing a submission's code into the form that runs, however it was packed and saved."""

import re
from pathlib import Path

from arena.bots.submissions.files import Files, with_zips_unpacked
from arena.bots.submissions.kinds import HEURISTIC, SCRIPT
from arena.bots.submissions.notebooks import as_modules, is_notebook
from arena.bots.submissions.players import Sources
from arena.bots.submissions.recognition import NoBotError, entries_in
from gamekit.errors import InputError

_ZIPS_IN_ZIPS = 2
_OTHER_ARCHIVE = re.compile(r".*\.(rar|7z|tar|tgz|gz|xz)", re.IGNORECASE)


def sources_in(files: Files) -> Sources:
    return {name: file.data for name, file in files.items() if name.endswith(".py")}


def with_code_ready(owner: Path, files: Files, file: str | None = None) -> Files:
    """The files with notebooks turned into modules and inner zips unpacked.

    Neither is opened if a bot lies beside it, unless `file` names something in it.
    """
    for _ in range(_ZIPS_IN_ZIPS + 1):
        files = {
            as_source_name(name) if name.endswith(".PY") else name: f for name, f in files.items()
        }
        if file in files and is_notebook(file or ""):
            return files | as_modules(file or "", files[file or ""].data)
        if _has_bot(files, file, heuristics=False):
            return files
        opened = _with_notebooks_as_modules(files)
        if _has_bot(opened, file) or not any(name.lower().endswith(".zip") for name in files):
            return opened
        files = with_zips_unpacked(owner, files)
    return files


def as_source_name(name: str) -> str:
    return re.sub(r"\.(py|ipynb)$", ".py", name, flags=re.IGNORECASE)


def _has_bot(files: Files, file: str | None, *, heuristics: bool = True) -> bool:
    if file is not None:
        return as_source_name(file) in files
    players = entries_in(sources_in(files))
    return SCRIPT in files or any(heuristics or each.kind is not HEURISTIC for each in players)


def _with_notebooks_as_modules(files: Files) -> Files:
    """Replace each notebook by its code, so that outputs and prose do not change the version."""
    modules: Files = {}
    damaged = None
    for name in filter(is_notebook, files):
        try:
            modules |= as_modules(name, files[name].data)
        except InputError as error:
            damaged = error
    if damaged and not _has_bot(files | modules, None):
        raise damaged
    return {name: file for name, file in files.items() if not is_notebook(name)} | modules


def with_unix_scripts(files: Files) -> Files:
    """Strip Windows line ends and byte order marks from scripts, which would not run with them."""
    mended = dict(files)
    for name, file in files.items():
        data = file.data.removeprefix(b"\xef\xbb\xbf")
        if name.endswith(".sh") or re.match(rb"#![^\n]*\r\n", data):
            data = data.replace(b"\r\n", b"\n")
            lacks_shell = name.rpartition("/")[2] == SCRIPT and not data.startswith(b"#!")
            mended[name] = file._replace(data=b"#!/bin/sh\n" * lacks_shell + data)
    return mended


def no_code(files: Files) -> NoBotError:
    """The error for a submission that has neither Python nor a `run.sh`."""
    if not files:
        return NoBotError("it holds no bot: there are no files in it.")
    if archive := next(filter(_OTHER_ARCHIVE.fullmatch, files), None):
        return NoBotError(f"it holds no bot, and {archive} cannot be unpacked. Hand in a zip.")
    names = ", ".join(list(files)[:3]) + (" and more" if len(files) > 3 else "")
    return NoBotError(
        f"it holds no bot, only {names}. A bot is a .py file or a notebook that defines "
        f"choose(turn), or a program with a {SCRIPT}."
    )
