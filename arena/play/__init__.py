"""Getting games played: who meets whom, from which start, on which core, under whose eye."""
