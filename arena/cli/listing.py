"""`arena list`."""

import click

from arena.cli.options import json_option
from arena.cli.terminal import console, write_json


@click.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Show the games, the agents and their options."""
    from rich.table import Column, Table
    from rich.text import Text

    from arena.catalog import describe

    catalog = {f"{kind}s": describe(kind) for kind in ("game", "agent")}
    if as_json:
        write_json(catalog)
        return
    table = Table(Column(no_wrap=True), "", box=None, show_header=False)
    for heading, entries in catalog.items():
        table.add_row(Text(heading.upper(), "bold underline"))
        for entry in entries:
            table.add_row(Text(entry.name, "bold"), Text(entry.summary, "bold"))
            for option in entry.options:
                meaning = Text.assemble(option.description, (f"; {option.choices}", "dim"))
                table.add_row(f"  {option.name}={option.default}", meaning)
            if len(entry.heuristics) > 1:
                table.add_row("  (heuristics)", ", ".join(entry.heuristics))
        table.add_row()
    out = console()
    out.print(table)
    out.print("Write options as name:key=value,key=value, such as isolation:rows=9,cols=11.")
    out.print("Your own: bot.py, a folder, a zip, exec:COMMAND, gtp:COMMAND or http://ADDRESS.")
