"""Confining a bot's process on Linux, and charging it for its CPU time.

`docs/sandbox.md` says what the sandbox stops and what it does not.
"""
