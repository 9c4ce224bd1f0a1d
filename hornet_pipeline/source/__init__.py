"""The user's files: snapshots, the private store and what is protected."""
