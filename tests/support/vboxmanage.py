"""A recording stand-in for VBoxManage, and a real sshd that plays the guest which it "boots"."""

import getpass
import threading
import time
from io import BytesIO
from pathlib import Path

import pycdlib
import yaml

from hornet_pipeline.workers.create import KeyPair
from support.sshd import WORKER_PYTHON, Sshd

PROGRAM = """#!/bin/sh
PATH=/usr/bin:/bin
cd "$(dirname "$0")"
(IFS='\t'; printf '%s\\n' "$*" >> calls)
if [ -e "fail-$1" ]; then echo "VBoxManage: error: $1 went wrong" >&2; exit 1; fi
if rm "locked-$1" 2>/dev/null; then echo "VBoxManage: error: '$2' is locked" >&2; exit 1; fi
case "$1" in
    createvm) echo poweroff > "vms/$3" ;;
    list) for vm in $(ls vms); do echo "\\"$vm\\" {00000000-0000-0000-0000-000000000000}"; done ;;
    clonemedium) cp "$3" "$4" ;;
    showmediuminfo) echo "Capacity:       10240 MBytes" ;;
    showvminfo) state=$(cat "vms/$2") && printf 'name="%s"\\r\\nVMState="%s"\\r\\n' "$2" "$state" ;;
    startvm) echo running > "vms/$2" ;;
    controlvm) [ -e "ignore-$3" ] || echo poweroff > "vms/$2" ;;
    unregistervm) grep -q poweroff "vms/$2" && rm "vms/$2" ;;
esac
"""
FINISHED = (
    "Cloud-init v. 22.4.2 finished at Thu, 01 Jan 2026 00:00:00 +0000. Datasource {}.  Up 50.00 seconds\r\n"
)


def read_seed(path, name="user-data"):
    iso, data = pycdlib.PyCdlib(), BytesIO()
    iso.open(str(path))
    iso.get_file_from_iso_fp(data, rr_path=f"/{name}")
    iso.close()
    return data.getvalue()


class VBoxManage:
    def __init__(self, folder):
        self.folder = folder
        (folder / "vms").mkdir(parents=True)
        (folder / "calls").touch()
        (folder / "VBoxManage").write_text(PROGRAM)
        (folder / "VBoxManage").chmod(0o755)

    @property
    def calls(self):
        return [line.split("\t") for line in (self.folder / "calls").read_text().splitlines()]

    @property
    def vms(self):
        return {path.name: path.read_text().strip() for path in (self.folder / "vms").iterdir()}

    def last(self, verb):
        return next(call for call in reversed(self.calls) if call[0] == verb)


class Guest:
    """While a VM runs, serves SSH with the keys and the program of its seed, as cloud-init would set up."""

    def __init__(self, vbox):
        self.vbox = vbox
        self.console = FINISHED.format("DataSourceNoCloud [seed=/dev/sr0]")
        self.user = getpass.getuser()
        self.python = WORKER_PYTHON
        self.host_key = None
        self.serves_ssh = True
        self.sshd = None
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._follow)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._done.set()
        self._thread.join()

    def wait_until_off(self):
        while self.sshd:
            time.sleep(0.01)

    def _follow(self):
        booted = []
        while not self._done.wait(0.02):
            try:
                running = [title for title, state in self.vbox.vms.items() if state == "running"]
            except FileNotFoundError:
                continue
            if running != booted and self.sshd:
                self.sshd.stop()
                self.sshd = None
            if running and not self.sshd:
                self._boot()
            booted = running
        if self.sshd:
            self.sshd.stop()

    def _boot(self):
        settings = self.vbox.last("modifyvm")
        port = int(settings[settings.index("--nat-pf1") + 1].split(",")[3])
        user_data = yaml.safe_load(read_seed(self.vbox.last("storageattach")[-1]))
        files = {Path(file["path"]).name: file["content"] for file in user_data["write_files"]}
        self.sshd = sshd = Sshd(self.vbox.folder / "guest", port)
        sshd.host_key = self.host_key or KeyPair(
            user_data["ssh_keys"]["ed25519_private"], user_data["ssh_keys"]["ed25519_public"]
        )
        sshd.authorize(files["authorized_keys"])
        (sshd.folder / "boot.py").write_text(files["boot.py"])
        sshd.settings = [f'ForceCommand {self.python} -I "$HOME/boot.py"']
        if self.serves_ssh:
            sshd.start()
        Path(settings[-1]).write_text(self.console)
