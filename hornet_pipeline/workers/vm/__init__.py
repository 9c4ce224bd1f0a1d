"""The programs that run a worker's virtual machine, and its first boot."""
