"""Finding the user's interpreters, compilers and dependencies, from paths alone. None of them runs here."""
