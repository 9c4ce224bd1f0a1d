"""How results and progress reach the terminal."""
