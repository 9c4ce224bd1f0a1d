"""The disc from which cloud-init sets a new guest up."""

from io import BytesIO

from hornet_pipeline.rendering import render, shipped
from hornet_pipeline.workers.config import Vm
from hornet_pipeline.workers.keys import KeyPair

ACCOUNT = "hornet"
BOOT_PATH = "/etc/hornet/boot.py"
COMMAND = f"python3 -I {BOOT_PATH}"


def write(vm: Vm, host_key: KeyPair, client_key: str) -> None:
    """The disc holds the host's private key, which is how that key is pinned before first contact."""
    import pycdlib

    documents = {
        "meta-data": render("cloud-init/meta-data.j2", title=vm.title),
        "user-data": render(
            "cloud-init/user-data.j2",
            account=ACCOUNT,
            host_key=host_key,
            client_key=client_key,
            sshd_config=render("cloud-init/sshd_config.j2", account=ACCOUNT, command=COMMAND) + "\n",
            boot_path=BOOT_PATH,
            boot=(shipped("worker") / "boot.py").read_text(encoding="utf-8"),
        ),
    }
    iso = pycdlib.PyCdlib()
    iso.new(interchange_level=3, joliet=3, rock_ridge="1.09", vol_ident="cidata")
    for name, text in documents.items():
        data = f"{text}\n".encode()
        short_name = f"/{name.replace('-', '').upper()}.;1"
        iso.add_fp(BytesIO(data), len(data), short_name, rr_name=name, joliet_path=f"/{name}")
    vm.seed.touch(mode=0o600)
    iso.write(str(vm.seed))
    iso.close()
