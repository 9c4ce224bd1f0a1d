"""Whether a worker is ready and, if it is not, why."""

import re
from dataclasses import dataclass
from typing import Literal

from hornet_pipeline.errors import NeedsInspection, Paused
from hornet_pipeline.workers import ssh
from hornet_pipeline.workers.config import Vm, WorkerConfig
from hornet_pipeline.workers.vm import provider

State = Literal[
    "ready",
    "stopped",
    "booting",
    "crashed",
    "cloud_init_failed",
    "wrong_key",
    "login_refused",
    "no_python",
    "unreachable",
]

CLOUD_INIT_FINISHED = re.compile(r"Cloud-init v\. \S+ finished at")
# Finishing with no data source means that the seed was not read.
CLOUD_INIT_FAILED = re.compile(r"Datasource DataSourceNone|Failed to start [^\n]*cloud-init", re.I)
CONSOLE_BYTES = 2**20
PYTHON = re.compile(rb'"python": \[3, (\d\d?),')


@dataclass(frozen=True)
class Status:
    state: State
    detail: str

    @property
    def ready(self) -> bool:
        return self.state == "ready"

    @property
    def exit_code(self) -> int:
        if self.state == "wrong_key":
            return NeedsInspection.exit_code
        return 0 if self.ready else Paused.exit_code


def of(worker: WorkerConfig) -> Status:
    if worker.vm is None:
        return _probe(worker)
    if not provider.of(worker).running():
        return Status("stopped", f"Start it with `hornet worker start {worker.name}`.")
    if crash := provider.of(worker).crash():
        return Status("crashed", crash)
    # Read first: a boot that ends during the probe must not look like one that ended without SSH.
    console = _console(worker.vm)
    status = _probe(worker)
    if status.state in ("ready", "no_python"):
        return status
    if CLOUD_INIT_FAILED.search(console):
        return Status("cloud_init_failed", "cloud-init failed, or did not find the seed disc.")
    if status.state != "wrong_key" and not CLOUD_INIT_FINISHED.search(console):
        return Status("booting", "The guest is starting.")
    if status.state == "unreachable":
        return Status("unreachable", f"The guest has started, but SSH does not answer at {worker.address}.")
    return status


def _probe(worker: WorkerConfig) -> Status:
    try:
        transport = ssh.connect(worker)
    except ssh.WrongHostKey as error:
        return Status("wrong_key", str(error))
    except ssh.NotReady as error:
        return Status(error.state, str(error))
    greeting = transport.receive(0)
    transport.close()
    version = PYTHON.search(greeting)
    if version and int(version[1]) >= 10:
        return Status("ready", f"Python 3.{int(version[1])} answers at {worker.address}.")
    return Status("no_python", "Its Python is older than 3.10, and Hornet does not install one.")


def _console(vm: Vm) -> str:
    try:
        with vm.console_log.open("rb") as log:
            return log.read(CONSOLE_BYTES).decode(errors="replace")
    except FileNotFoundError:
        return ""
