"""The command line: the only part of Hornet that prints."""
