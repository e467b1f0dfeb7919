"""The interface that every game implements and every agent plays through.

`rules.Rules` is a game's compiled, unchecked core and `game.Game` its face in Python.
`state.State` is a checked position, and `turn.Turn` is all that an agent receives.
"""
