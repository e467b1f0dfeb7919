"""Alpha-beta with iterative deepening, for Isolation and other games with nothing hidden.

It never looks at the clock. It proposes the best action of each depth, and when time runs out the
referee plays the last proposal.
"""


class Bot:
    def choose(self, turn):
        self.seat = turn.seat
        root = turn.sample()
        actions = turn.legal
        turn.propose(actions[0])
        for depth in range(1, 100):
            values = {action: self.value(root, action, depth - 1, 0, 1) for action in actions}
            actions.sort(key=values.get, reverse=True)
            turn.note(depth=depth, value=values[actions[0]])
            turn.propose(actions[0])
            if values[actions[0]] in (0, 1):
                break
        return actions[0]

    def value(self, parent, action, depth, alpha, beta):
        state = parent.after(action)
        if state.is_over or depth == 0:
            return state.heuristic(self.seat)
        is_mine = state.seat == self.seat
        for reply in state.legal_actions():
            value = self.value(state, reply, depth - 1, alpha, beta)
            alpha, beta = (max(alpha, value), beta) if is_mine else (alpha, min(beta, value))
            if alpha >= beta:
                break
        return alpha if is_mine else beta
