"""The model server that Hornet runs itself when the user names none, and its model files."""
