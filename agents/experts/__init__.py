"""For each game, the searches and the knowledge that measured strongest together."""
