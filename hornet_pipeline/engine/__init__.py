"""What the commands do to a run: build, resume, apply, verify, clean."""
