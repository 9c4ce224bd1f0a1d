"""Starting, stopping and removing workers."""

import shutil
import socket
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hornet_pipeline.errors import NeedsInspection, Paused
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.workers import config, registry, status
from hornet_pipeline.workers.config import LOOPBACK, WorkerConfig
from hornet_pipeline.workers.status import Status
from hornet_pipeline.workers.vm import provider

POLL_SECONDS = 1.0
NOTE_SECONDS = 20.0
BUTTON_SECONDS = 10.0


def start(name: str, timeout: float, report: Reporter) -> Status:
    worker = registry.find(name)
    with registry.locked(name):
        machine = provider.of(worker)
        if not machine.running():
            if not port_is_free(worker.port):
                raise Paused(f'Port {worker.port}, which worker "{name}" needs, is in use. Free it first.')
            boot(worker, report)
    return wait(worker, timeout, report)


def boot(worker: WorkerConfig, report: Reporter) -> None:
    assert worker.vm
    # The last boot's log would be taken for this one's.
    worker.vm.console_log.unlink(missing_ok=True)
    provider.of(worker).start(report)


def wait(worker: WorkerConfig, timeout: float, report: Reporter) -> Status:
    """The first status that waiting cannot improve, or the one at the timeout."""
    started, next_note = time.monotonic(), 0.0
    while True:
        found = status.of(worker)
        waited = time.monotonic() - started
        if found.state == "crashed" and provider.of(worker).can_emulate_instead():
            report(Note(f"Hardware acceleration cannot run a guest here. {found.detail}"))
            worker = _restart_emulated(worker, report)
            continue
        if found.state == "crashed":
            return Status(found.state, f"{found.detail} {_after_crash(worker)}")
        if found.state not in ("booting", "unreachable"):
            return found
        if waited >= timeout:
            return Status(found.state, f"{found.detail} Gave up after {waited:.0f} seconds (--timeout).")
        if waited >= next_note:
            report(Note(f"Waiting for the guest ({waited:.0f} s). {found.detail}"))
            next_note = waited + NOTE_SECONDS
        time.sleep(POLL_SECONDS)


def _restart_emulated(worker: WorkerConfig, report: Reporter) -> WorkerConfig:
    """For this boot only: the next one tries the hardware again."""
    assert worker.vm
    machine = provider.of(worker)
    if not _power_down(machine, machine.cut_power, 60):
        raise Paused(f"The VM {worker.vm.title} has crashed, and does not stop.")
    emulated = replace(worker, vm=replace(worker.vm, accel="tcg"))
    boot(emulated, report)
    return emulated


def _after_crash(worker: WorkerConfig) -> str:
    assert worker.vm
    if worker.vm.accel in ("auto", "tcg"):
        return "Check that the image is for this CPU, and that the disk has room."
    return f"{worker.vm.accel} may be unable to run a guest here. Make the worker with --accel auto or tcg."


def stop(name: str, timeout: float, force: bool) -> None:
    worker = registry.find(name)
    with registry.locked(name):
        machine = provider.of(worker)
        if not _power_down(machine, machine.cut_power if force else machine.press_power_button, timeout):
            raise Paused(
                f'Worker "{name}" still runs after {timeout:.0f} seconds. '
                f"`hornet worker stop {name} --force` cuts its power."
            )


def remove(name: str) -> None:
    if not registry.folder(name).exists():
        registry.find(name)
    with registry.locked(name) as folder:
        discard(folder)


def discard(folder: Path) -> None:
    """Delete a worker, finished or not. Its config goes last, so that a failure here can be retried."""
    for path in (folder / registry.CONFIG, folder / registry.UNFINISHED):
        if path.exists():
            _delete_vm(config.load(path))
    if folder.exists():
        shutil.rmtree(folder)


def port_is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def _delete_vm(worker: WorkerConfig) -> None:
    if worker.vm is None:
        return
    folder, machine = worker.vm.folder, provider.of(worker)
    if folder.name != worker.vm.title:
        raise NeedsInspection(
            f"{folder} is not the folder that Hornet made for this VM. Nothing was deleted."
        )
    if not _power_down(machine, machine.cut_power, 60):
        raise Paused(f"The VM {worker.vm.title} does not stop. Nothing was deleted.")
    machine.unregister()
    if folder.exists():
        shutil.rmtree(folder)


def _power_down(machine: provider.Provider, press: Callable[[], None], timeout: float) -> bool:
    started, next_press = time.monotonic(), 0.0
    while machine.running():
        waited = time.monotonic() - started
        if waited > timeout:
            return False
        # A guest that is still booting misses the button.
        if waited >= next_press:
            press()
            next_press = waited + BUTTON_SECONDS
        time.sleep(POLL_SECONDS / 5)
    return True
