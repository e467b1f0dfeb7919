"""Where the networks that come with Arena lie. Finding one needs no torch."""

from pathlib import Path

from gamekit.game import Game

SHIPPED = Path(__file__).with_name("nets")


def shipped_file(game: Game) -> Path:
    """The file may not exist."""
    return SHIPPED / f"{game.spec.replace(':', '-').replace(',', '-').replace('=', '')}.safetensors"
