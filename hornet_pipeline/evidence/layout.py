"""Where each record lies in a run's folder. docs/recovery.md says what they hold.

Names in capitals that hold a `*` are patterns for `Records.names`.
"""

from dataclasses import dataclass

CHECKPOINT = "recipe-checkpoint.json"
GOAL = "goal.json"
BASELINE = "baseline.json"
PLAN = "plan.json"
ACCEPTANCE = "goal-acceptance.json"
ACCEPTED = "accepted.json"
COMPLETION = "goal-completion.json"
PATCH = "changes.patch"
STATUS_VIEW, FILES_VIEW, REPORT = "goal-status.json", "file-index.json", "report.html"
VIEWS = (STATUS_VIEW, FILES_VIEW, REPORT)

ALL_RECORDS = "**/*.json"
TOP_RECORDS = "*.json"
SUPERSEDED = "superseded/**/*"
QUESTIONS = "questions/q-*.json"
RECEIPTS = "receipts/*.json"
PROGRESS = (
    RECEIPTS,
    "cells/*/return-manifest.json",
    "cells/*/jobs/*/changes.json",
    "cells/*/jobs/*/outcomes/*.json",
    "cells/*/jobs/*/*/*.json",
    "cells/*/jobs/*/*.json",
    "rejections/*.json",
    "planner/*/*.json",
    "asked/*.json",
)
"""All that may rest on a file being open. Each comes before the records that it refers to."""
# Messages come without the run's lock, so they do not end in .json, and no receipt or completion links them.
POSTED_ANSWERS = "inbox/*.message"
POSTED_HINTS = "inbox/*.hint"


@dataclass(frozen=True)
class Series:
    """Records that are numbered in the order of their writing. `Records.next_name` gives the next."""

    prefix: str

    @property
    def pattern(self) -> str:
        return f"{self.prefix}*.json"

    def at(self, number: int) -> str:
        return f"{self.prefix}{number:04}.json"

    def number_of(self, name: str) -> int:
        return int(name.removeprefix(self.prefix).removesuffix(".json"))


BASELINE_RUNS = Series("verification/baseline-")
CHECKS_BEFORE = Series("verification/before-")
ACCEPT_VERDICTS = Series("verification/accept-")
VERIFY_VERDICTS = Series("verification/verify-")
APPLY_VERDICTS = Series("verification/apply-")
CHECKS_ON_SOURCE = Series("verification/applied-")
MET_ALREADY = Series("verification/met-")
REJECTIONS = Series("rejections/")
STRENGTH = Series("strength/")
HINTS = Series("hints/")


def superseded(name: str, digest: str) -> str:
    return f"superseded/{name}.{digest[:12]}"


def receipt(step: str) -> str:
    return f"receipts/{step.replace(':', '-')}.json"


def question(question_id: str) -> str:
    return f"questions/{question_id}.json"


def answer(question_id: str) -> str:
    return f"answers/{question_id}.json"


def point_of_asking(question_id: str) -> str:
    return f"asked/{question_id}.json"


def rewound(question_id: str) -> str:
    """What the work had used that a `deny` has put out of force."""
    return f"rewound/{question_id}.json"


def operation(operation_id: str) -> str:
    return f"operations/{operation_id}.json"


def settlement(operation_id: str) -> str:
    return f"operations/settled/{operation_id}.json"


def role_exchanges(role: str, topic: str) -> Series:
    """The requests of the planner, the verifier or the reviewer."""
    return Series(f"{role}/{topic}/attempts/")


def needless_files(topic: str) -> str:
    return f"planner/{topic}/needless.json"


def made_plan(topic: str, subject: str) -> str:
    return f"planner/{topic}/plan-{subject[:12]}.json"


def review(topic: str, change: str) -> str:
    return f"{role_exchanges('reviewer', topic).prefix}{change}.json"


def suspects(failure: str) -> str:
    return f"search/suspects-{failure}.json"


def disagreement(change: str) -> str:
    return f"search/disagreement-{change}.json"


def comparison(subject: str) -> str:
    return f"behaviour/{subject[:16]}.json"


def written_checks(topic: str) -> str:
    return f"verifier/{topic}/checks.json"


def return_manifest(cell: str) -> str:
    return f"cells/{cell}/return-manifest.json"


@dataclass(frozen=True)
class JobFolder:
    """One cell's work from one starting tree against one set of checks."""

    path: str

    @classmethod
    def named(cls, cell: str, number: int, wording: str, inputs: str) -> "JobFolder":
        return cls(f"cells/{cell}/jobs/{number:03}-{wording}-{inputs}")

    @classmethod
    def any(cls, wording: str = "*") -> "JobFolder":
        """Its names are patterns that match in every job, or in those of one wording."""
        return cls(f"cells/*/jobs/*-{wording}-*")

    @property
    def cell(self) -> str:
        return self.path.split("/")[1]

    @property
    def number(self) -> int:
        """Jobs are counted over the whole run."""
        return int(self.path.split("/")[3].partition("-")[0])

    @property
    def wording(self) -> str:
        """A fingerprint of what the model was asked to do."""
        return self.path.split("/")[3].split("-")[1]

    @property
    def inputs(self) -> str:
        """A fingerprint of the starting tree and the checks."""
        return self.path.rpartition("-")[2]

    @property
    def record(self) -> str:
        return f"{self.path}/job.json"

    @property
    def changes(self) -> str:
        return f"{self.path}/changes.json"

    @property
    def checks_at_start(self) -> str:
        return f"{self.path}/checks-at-start.json"

    @property
    def exchanges(self) -> Series:
        return Series(f"{self.path}/attempts/")

    @property
    def outcomes(self) -> Series:
        return Series(f"{self.path}/outcomes/")

    @property
    def verdicts(self) -> Series:
        return Series(f"{self.path}/verification/attempt-")

    @property
    def all_records(self) -> str:
        return f"{self.path}/{ALL_RECORDS}"
