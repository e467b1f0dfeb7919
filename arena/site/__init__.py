"""`arena serve`: a league's site, with uploads and visitors' games, or the live show of a run."""
