"""A 7x7 Isolation bot with a torch model. Run this file to train it and write its weights."""

import random
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

WEIGHTS = Path(__file__).with_name("weights.safetensors")


def new_model():
    return torch.nn.Sequential(
        torch.nn.Conv2d(2, 8, 5, padding=2), torch.nn.ReLU(), torch.nn.Conv2d(8, 1, 1)
    )


def cell_scores(model, view):
    board = torch.tensor(view.board)
    return model(torch.stack([board == -1, board == 1 - view.seat]).float()).flatten()


class Bot:
    def __init__(self):
        """This runs before the clock starts, so it is the place for loading and warming up."""
        self.model = new_model().requires_grad_(False)
        self.model.load_state_dict(load_file(WEIGHTS))
        self.model(torch.zeros(2, 7, 7))

    def choose(self, turn):
        return turn.legal[cell_scores(self.model, turn.view)[turn.legal].argmax()]


def train(games=300):
    """Learn to imitate `greedy`, on the positions of random games."""
    import arena

    game, model = arena.load_game("isolation"), new_model()
    teacher = arena.load_agent("greedy", game)
    optimiser = torch.optim.Adam(model.parameters())
    for _ in range(games):
        state = game.start()
        while not state.is_over:
            turn = state.turn()
            scores = cell_scores(model, turn.view)[turn.legal]
            optimiser.zero_grad()
            (-scores.log_softmax(0)[turn.legal.index(teacher.choose(turn))]).backward()
            optimiser.step()
            state.play(random.choice(turn.legal))
    save_file(model.state_dict(), WEIGHTS)


if __name__ == "__main__":
    train()
