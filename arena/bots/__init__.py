"""Other people's bots: finding them, confining them, and talking to them."""
