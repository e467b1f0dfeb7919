"""`arena export`."""

from pathlib import Path

import click

from arena.cli.options import module_option
from arena.cli.terminal import say, write_out
from gamekit.errors import InputError


@click.command()
@click.argument("run")
@click.option(
    "--format",
    "name",
    default="jsonl",
    metavar="NAME",
    help="jsonl (games), csv (standings), games-csv, sgf (Go-lite), jass-kit (Jass), "
    "or onnx (a trained net).  [jsonl]",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="For onnx.  [RUN/net.onnx]",
)
@module_option
def export(run: str, name: str, out: Path | None, module: str | None) -> None:
    """Print a run's games or standings in another format, or write its net as ONNX."""
    if name.lower() == "onnx":
        from arena.nets import export_onnx

        say(f"Wrote {export_onnx(Path(run), out, module)}", err=True)
        return
    if out or module:
        raise InputError(f"--out and --module are for onnx. {name} goes to standard output.")
    from arena.records.export import export_run
    from arena.store import open_run

    with open_run(run) as store:
        write_out(export_run(store, name.lower()))
