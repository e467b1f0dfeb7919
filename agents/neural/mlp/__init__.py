"""Jass: a policy network that is small enough to run inside playouts."""
