def is_low(count, least):
    return count < least
