"""Runs inside a peer's sandbox: a loopback port that leads to the proxy's socket file, then the peer.

python relay.py PORT SOCKET COMMAND...
"""

import socket
import subprocess
import sys
import threading
from contextlib import suppress


def pump(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def serve(listener, socket_file):
    while True:
        peer, proxy = listener.accept()[0], socket.socket(socket.AF_UNIX)
        proxy.connect(socket_file)
        for ends in ((peer, proxy), (proxy, peer)):
            threading.Thread(target=pump, args=ends, daemon=True).start()


if __name__ == "__main__":
    port, socket_file, *command = sys.argv[1:]
    listener = socket.create_server(("127.0.0.1", int(port)))
    threading.Thread(target=serve, args=(listener, socket_file), daemon=True).start()
    sys.exit(subprocess.call(command))
