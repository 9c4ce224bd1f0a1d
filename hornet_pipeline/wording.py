"""Small pieces of English that messages share."""


def count(number: int, noun: str) -> str:
    if number == 1:
        return f"{number} {noun}"
    return f"{number} {noun}s"


def some(items: list[str]) -> str:
    listed = ", ".join(items[:10])
    if len(items) > 10:
        return f"{listed} and more"
    return listed


def duration(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours:
        return f"{hours} h {minutes} min"
    if seconds > 90:
        return f"{minutes} min"
    return f"{seconds:.0f} s"
