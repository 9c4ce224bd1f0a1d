def label(name, count):
    return f"{count} x {name}"
