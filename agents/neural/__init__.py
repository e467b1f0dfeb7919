"""Policy and value networks, and the search that they guide. Only here is torch imported."""
