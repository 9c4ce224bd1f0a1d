"""A loopback TCP relay whose connections a test can cut."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, target_port):
        self.target_port = target_port
        self.sent = 0
        """Bytes from clients to the target."""
        self.connections = 0
        self.refusing = False
        self.muted = False
        """Drops what the target sends, until the next cut."""
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets = []
        self._threads = []

    def cut(self):
        for each in list(self._sockets):
            _hang_up(each)
        self.muted = False

    def __enter__(self):
        self._spawn(self._accept)
        return self

    def __exit__(self, *error):
        _hang_up(self._listener)
        self._threads[0].join()
        self.cut()
        for thread in self._threads:
            thread.join()
        for each in (self._listener, *self._sockets):
            each.close()

    def _spawn(self, function, *arguments):
        self._threads.append(threading.Thread(target=function, args=arguments, daemon=True))
        self._threads[-1].start()

    def _accept(self):
        while True:
            try:
                client, _ = self._listener.accept()
            except OSError:
                return
            target = socket.socket()
            self._sockets += [client, target]
            if self.refusing or target.connect_ex(("127.0.0.1", self.target_port)):
                _hang_up(client)
                continue
            self.connections += 1
            self._spawn(self._pump, client, target, True)
            self._spawn(self._pump, target, client, False)

    def _pump(self, source, sink, outward):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(2**16):
                if outward:
                    self.sent += len(data)
                if outward or not self.muted:
                    sink.sendall(data)
        _hang_up(source)
        _hang_up(sink)


def _hang_up(line):
    with suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)
