"""SHA-256 of bytes, and of values that JSON can hold."""

import dataclasses
import hashlib
import json


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def fingerprint(*values: object) -> str:
    return sha256(json.dumps(values, sort_keys=True, default=dataclasses.asdict).encode())
