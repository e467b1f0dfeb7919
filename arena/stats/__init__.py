"""From finished games to standings: results, ratings and the sequential test."""
