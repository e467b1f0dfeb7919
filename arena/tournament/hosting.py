"""Where the entrants' copies lie, and the terms on which their bots run."""

from pathlib import Path

import msgspec

from arena.bots.launch import Hosting, find_python
from arena.bots.seats import check_hidden
from arena.bots.submissions.files import read_files, write_files
from arena.config.config import Config
from arena.config.entrants import Entrant, needs_sandbox


def hosting_for(config: Config) -> Hosting:
    """The terms on which a config's bots run."""
    python = config.python and find_python(config.path(config.python))
    return Hosting(
        sandbox=config.sandbox,
        python=python,
        memory=config.memory,
        allow_agents=config.allow_agents is not False,
    )


def hosting_in(folder: Path, hosting: Hosting, entrants: list[Entrant]) -> Hosting:
    """Those terms for the copies in `folder`, which must lie where confined bots cannot read."""
    if needs_sandbox(entrants, hosting):
        check_hidden(folder)
    return msgspec.structs.replace(hosting, folder=str(folder.resolve()))


def keep_copies(entrants: list[Entrant], copies: Path, folder: Path) -> None:
    """Copy the entrants' files from the temporary folder `copies` into a run's."""
    for home in {entrant.home for entrant in entrants if entrant.home}:
        write_files(read_files(copies / home, as_is=True), folder / home)
