"""Taking a run back to where it asked for a file, once that is denied. Later records are kept, out of force."""

from hornet_pipeline.checks.permissions import PointOfAsking
from hornet_pipeline.coding import history
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.records import Records


def rewind(records: Records, question: str) -> None:
    """A kill leaves whole evidence, and this is then done again."""
    name = layout.point_of_asking(question)
    point = records.find(name, PointOfAsking)
    if point is None:  # it came after another that was denied
        return
    later = []
    for pattern in layout.PROGRESS:
        for each in reversed(records.names(pattern)):
            is_reissued = pattern == layout.RECEIPTS and point.records.get(each) != records.digest(each)
            if each != name and (each not in point.records or is_reissued):
                later.append(each)
    if not records.exists(layout.rewound(question)):
        requests = [each for each in history.exchange_names(records) if each in later]
        records.add(layout.rewound(question), history.usage_of(records, requests))
    for each in (*dict.fromkeys(later), name):
        records.supersede(each)
