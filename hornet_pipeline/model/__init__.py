"""Talking to a model server, the user's own or the embedded one."""
