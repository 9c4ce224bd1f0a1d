"""What the number of a `measure` check must do: `falls_by: 50%`, `at_most: 0.2` and the like."""

import math
import re
from dataclasses import dataclass

RELATIVE = ("falls_by", "rises_by")
BOUND_KEYS = (*RELATIVE, "at_most", "at_least")
NUMBER = r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"


@dataclass(frozen=True)
class Bound:
    key: str
    amount: str
    """As the manifest has it."""

    def __str__(self) -> str:
        verb = "" if self.is_relative else "is "
        return f"{verb}{self.key.replace('_', ' ')} {self.amount}"

    @property
    def is_relative(self) -> bool:
        return self.key in RELATIVE

    @property
    def is_ceiling(self) -> bool:
        return self.key in ("falls_by", "at_most")

    def limit(self, before: float) -> float:
        """`before` is what the old code gave. It matters only to a relative bound."""
        amount = float(self.amount.removesuffix("%"))
        if not self.is_relative:
            return amount
        if self.amount.endswith("%"):
            amount *= abs(before) / 100
        return before - amount if self.is_ceiling else before + amount

    def holds(self, before: float, after: float) -> bool:
        if self.is_relative and after == before:  # any percentage of 0 is 0
            return False
        limit = self.limit(before)
        return math.isclose(after, limit, rel_tol=1e-12) or (after < limit) == self.is_ceiling


def check_amount(key: str, amount: str) -> None:
    """Raises ValueError, with words that follow the key."""
    number = amount.strip().removesuffix("%") if key in RELATIVE else amount.strip()
    if not re.fullmatch(f"{NUMBER} ?", number) or not math.isfinite(float(number)):
        percentage = ", or a percentage such as 50%" if key in RELATIVE else ""
        raise ValueError(f"must be a number with no unit, such as 0.5{percentage}")
    if key in RELATIVE and float(number) <= 0:
        raise ValueError("must be more than 0. For a fixed limit, use at_most or at_least")
    if key == "falls_by" and "%" in amount and float(number) > 100:
        raise ValueError("must be 100% or less. Twice as fast is 50%")
