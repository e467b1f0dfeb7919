"""The built-in players. Each search is written once, against `gamekit.rules.Rules`."""
