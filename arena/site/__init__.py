"""A league on the web: standings, uploads, and games against the built-in agents."""
