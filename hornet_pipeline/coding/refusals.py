"""How the reader and the applier give up from deep inside. Callers see only the Refusal."""

from hornet_pipeline.coding.actions import Refusal


class Refused(Exception):
    def __init__(self, kind: str, **facts: object) -> None:
        super().__init__(kind)
        self.refusal = Refusal(kind, facts)
