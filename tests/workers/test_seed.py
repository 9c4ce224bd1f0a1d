import yaml

from hornet_pipeline.rendering import shipped
from hornet_pipeline.workers import create
from hornet_pipeline.workers.config import Vm
from hornet_pipeline.workers.create import generate_key
from support.vboxmanage import read_seed


def test_the_seed_makes_one_account_that_can_only_start_the_worker(tmp_path):
    vm, host, client = (
        Vm("qemu", "hornet-vm-1", tmp_path, 1, 2048, 20, "tcg"),
        generate_key(),
        generate_key(),
    )
    create.write_seed(vm, host, client.public)
    assert vm.seed.read_bytes()[0x8028:0x802E] == b"cidata"
    assert yaml.safe_load(read_seed(vm.seed, "meta-data"))["instance-id"] == "hornet-vm-1"

    text = read_seed(vm.seed)
    data = yaml.safe_load(text)
    assert text.startswith(b"#cloud-config\n")
    assert data["users"] == [{"name": "hornet", "lock_passwd": True, "shell": "/bin/sh"}]
    assert (data["package_update"], data["package_upgrade"], "packages" in data) == (False, False, False)
    assert data["ssh_keys"]["ed25519_private"] == host.private

    files = {file["path"]: file["content"] for file in data["write_files"]}
    settings = dict(line.split(" ", 1) for line in files["/etc/ssh/sshd_config"].splitlines())
    assert files[settings["AuthorizedKeysFile"]] == f"restrict {client.public}\n"
    assert files[settings["ForceCommand"].split()[-1]] == (shipped("worker") / "boot.py").read_text()
    assert not any(path.startswith("/home") for path in files)
