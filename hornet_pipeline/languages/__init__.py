"""What Hornet knows about each programming language. `table.py` lists them."""
