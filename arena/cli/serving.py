"""`arena serve`, `arena gtp` and `arena jass-player`."""

import sys
from pathlib import Path

import click

from arena.cli.options import folder_argument, workers_option
from arena.cli.terminal import compile_notices, write_out

_MAX_LINE = 1 << 16


@click.command()
@folder_argument
@click.option("--host", default="127.0.0.1", help="0.0.0.0 opens it to the network.  [127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="[8000]")
@click.option("--pace", metavar="TIME", help="A run: how long each move is shown, at least.  [1s]")
@click.option(
    "--first",
    type=click.IntRange(1),
    metavar="GAME_ID",
    help="A run: show every game from this one.",
)
@workers_option
def serve(
    folder: Path, host: str, port: int, pace: str | None, first: int | None, workers: int | None
) -> None:
    """Show a run's games move by move, or run a league's site.

    \b
    arena serve runs/cup    finished or in play, for a projector
    arena serve class       standings, replays, uploads, and games by clicking
    """
    from arena.play.clocks import parse_seconds
    from arena.site.server import serve

    def announce(url: str) -> None:
        click.echo(f"Serving at {url}")

    seconds = parse_seconds("--pace", pace) if pace else None
    with compile_notices():
        serve(folder, host, port, workers, announce, pace=seconds, first=first)


@click.command()
@click.argument("agent")
@click.option("--time", metavar="TIME", help="For each move.  [the controller's clock, or 150ms]")
def gtp(agent: str, time: str | None) -> None:
    """Run one of our agents as a GTP engine, on standard input and output."""
    from arena.catalog import parse_spec
    from arena.play.clocks import parse_seconds
    from arena.serving.gtp import GtpEngine

    parse_spec("agent", agent)
    engine = GtpEngine(agent, parse_seconds("--time", time) if time else None)
    lines = iter(lambda: sys.stdin.buffer.readline(_MAX_LINE).decode("latin-1"), "")
    for response in engine.converse(lines):
        write_out([response])


@click.command("jass-player")
@click.argument("agent")
@click.option("--time", metavar="TIME", help="For each move.  [150ms]")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=5000, show_default=True)
def jass_player(agent: str, time: str | None, host: str, port: int) -> None:
    """Serve one of our agents as a jass-kit HTTP player."""
    from arena.play.clocks import parse_seconds
    from arena.serving.jass_service import JassService

    with compile_notices():
        service = JassService(agent, parse_seconds("--time", time) if time else None, host, port)
    with service:
        click.echo(f"http://{host}:{service.server_port}/arena")
        service.serve_forever()
