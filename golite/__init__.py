"""Go-lite: Go as computer servers play it, with area scoring and positional superko."""
