"""What Hornet knows about each test runner. `table.py` lists them."""
