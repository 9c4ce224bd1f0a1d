"""The program that runs beside the code under test. Standard library only, Python 3.10+."""
