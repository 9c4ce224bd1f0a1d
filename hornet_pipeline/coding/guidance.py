"""What the user has said about a goal besides its manifest, as a request shows it."""

from hornet_pipeline.coding.job import Job


def guidance(job: Job, room: int) -> list[str]:
    """Paragraphs, oldest first, of about `room` characters in all."""
    return []
