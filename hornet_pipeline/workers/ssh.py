"""The transport to a worker over SSH. Nothing is sent until the host has shown the pinned key."""

import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.errors import BadInput, NeedsInspection, Paused
from hornet_pipeline.workers.config import WorkerConfig
from hornet_pipeline.workers.transport import MAX_LINE, TICK_SECONDS, ConnectionLost

if TYPE_CHECKING:
    import paramiko

PATIENCE = 30.0
"""Seconds for each step of connecting, and for a write to make progress."""
CHUNK = 2**17
GREETING = b'{"hornet_worker":'

# Otherwise paramiko prints a traceback for each failure that it also raises.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class NotReady(Paused):
    def __init__(self, state: Literal["unreachable", "login_refused", "no_python"], message: str) -> None:
        super().__init__(message)
        self.state = state


class WrongHostKey(NeedsInspection):
    pass


class SshTransport:
    def __init__(self, session: "paramiko.Transport", channel: "paramiko.Channel") -> None:
        self._session = session
        self._channel = channel
        self._buffer = bytearray()
        self._errors = b""

    def send(self, line: bytes) -> None:
        self._channel.settimeout(PATIENCE)
        try:
            # In pieces, because paramiko copies all that remains after each packet.
            for start in range(0, len(line), CHUNK):
                self._channel.sendall(line[start : start + CHUNK])
        except _failures() as error:
            raise ConnectionLost(f"the SSH connection broke ({error})") from error

    def receive(self, timeout: float, cancellation: Cancellation | None = None) -> bytes:
        line = self.peek(timeout, cancellation)
        del self._buffer[: len(line)]
        return line

    def peek(self, timeout: float, cancellation: Cancellation | None = None) -> bytes:
        deadline = time.monotonic() + timeout
        searched = 0
        while (end := self._buffer.find(b"\n", searched, MAX_LINE)) < 0:
            searched = len(self._buffer)
            if searched >= MAX_LINE:
                raise ConnectionLost(f"the worker sent a line of over {MAX_LINE // 2**20} MiB")
            left = deadline - time.monotonic()
            if left <= 0:
                raise ConnectionLost(f"the worker was silent for {timeout:.0f} seconds")
            if cancellation:
                cancellation.check()
            self._read(min(left, TICK_SECONDS))
        return bytes(self._buffer[: end + 1])

    @property
    def ended(self) -> bool:
        """The remote program closed its output, as opposed to the connection failing."""
        return bool(self._channel.eof_received)

    def close(self) -> None:
        self._session.close()

    def _read(self, timeout: float) -> None:
        self._channel.settimeout(timeout)
        try:
            data = self._channel.recv(CHUNK)
        except TimeoutError:
            data = None
        except _failures() as error:
            raise ConnectionLost(f"the SSH connection broke ({error})") from error
        # Both streams share one window, so unread errors would in the end stall the replies.
        if self._channel.recv_stderr_ready():
            self._errors = (self._errors + self._channel.recv_stderr(MAX_LINE))[-2000:]
        if data == b"":
            last_words = self._errors.decode(errors="replace").strip().splitlines()[-1:]
            raise ConnectionLost(last_words[0] if last_words else "the SSH connection closed")
        self._buffer += data or b""


def connect(worker: WorkerConfig) -> SshTransport:
    """A transport whose next line is the worker's greeting."""
    transport = run(worker, worker.command)
    try:
        first = transport.peek(PATIENCE)
    except ConnectionLost as error:
        ended = transport.ended
        transport.close()
        if not ended:
            raise _unreachable(worker, error) from error
        raise NotReady(
            "no_python",
            f'The worker program did not start on "{worker.name}": {error}. '
            "It needs Python 3.10 or newer there, which Hornet does not install.",
        ) from error
    if not first.startswith(GREETING):
        transport.close()
        raise NotReady(
            "no_python",
            f'Worker "{worker.name}" printed {first[:100]!r} instead of its greeting. '
            f"The login scripts of {worker.user} must print nothing when there is no terminal.",
        )
    return transport


def run(worker: WorkerConfig, command: str) -> SshTransport:
    import paramiko

    key = private_key(worker.key)
    with ExitStack() as on_failure, _translated(worker):
        session = _handshake(worker, worker.host_key_type)
        on_failure.callback(session.close)
        shown = session.get_remote_server_key().fingerprint
        if shown != worker.host_key_fingerprint:
            raise WrongHostKey(
                f'{worker.address} is not worker "{worker.name}": its host key is {shown}, and '
                f"{worker.host_key_fingerprint} is pinned. Nothing was sent to it. If you replaced that machine, "
                f"run `hornet worker remove {worker.name}` and make the worker again."
            )
        with _deadline(session):
            try:
                session.auth_publickey(worker.user, key)
            except paramiko.AuthenticationException:
                # paramiko reports a broken connection in the same way.
                if not session.is_active():
                    raise
            if not session.is_authenticated():
                raise NotReady(
                    "login_refused",
                    f"{worker.address} refused the key {worker.key} for {worker.user}. "
                    "Its public half must be among that account's authorized keys.",
                )
            channel = session.open_session()
            channel.exec_command(command)
        session.set_keepalive(15)
        on_failure.pop_all()
    return SshTransport(session, channel)


def host_key(worker: WorkerConfig, preferred_type: str) -> tuple[str, str]:
    """The type and fingerprint of a key that the host holds, learnt without logging in."""
    with _translated(worker), _handshake(worker, preferred_type) as session:
        key = session.get_remote_server_key()
        return key.get_name(), key.fingerprint


def private_key(path: Path) -> "paramiko.PKey":
    import paramiko

    try:
        return paramiko.PKey.from_path(path)
    except OSError as error:
        raise BadInput(f"Cannot read the key {path}: {error.strerror}.") from error
    except (TypeError, ValueError, paramiko.SSHException, paramiko.pkey.UnknownKeyType) as error:
        raise BadInput(
            f"{path} is not an SSH private key without a passphrase. "
            'Make one for this worker with `ssh-keygen -t ed25519 -N "" -f FILE`.'
        ) from error


def _handshake(worker: WorkerConfig, key_type: str) -> "paramiko.Transport":
    import paramiko

    with ExitStack() as on_failure:
        line = on_failure.enter_context(socket.create_connection((worker.host, worker.port), PATIENCE))
        line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        session = on_failure.enter_context(paramiko.Transport(line))
        session.banner_timeout = session.handshake_timeout = PATIENCE
        # A host has one key of each type. Others stay allowed, so that a stranger shows up as one.
        wanted = "rsa-sha2" if key_type == "ssh-rsa" else key_type
        options = session.get_security_options()
        options.key_types = sorted(options.key_types, key=lambda name: not name.startswith(wanted))
        with _deadline(session):
            session.start_client()
        on_failure.pop_all()
    return session


@contextmanager
def _deadline(session: "paramiko.Transport") -> Iterator[None]:
    """Some of paramiko's waits have no timeout. Closing the session ends them all."""
    timer = threading.Timer(PATIENCE, session.close)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def _translated(worker: WorkerConfig) -> Iterator[None]:
    try:
        yield
    except _failures() as error:
        raise _unreachable(worker, error) from error


def _failures() -> tuple[type[Exception], ...]:
    import paramiko

    return OSError, EOFError, UnicodeError, paramiko.SSHException


def _unreachable(worker: WorkerConfig, error: Exception) -> NotReady:
    cause = str(getattr(error, "strerror", None) or error) or "the connection closed"
    advice = f"Start it with `hornet worker start {worker.name}`." if worker.vm else "Check that it is up."
    return NotReady(
        "unreachable", f'Worker "{worker.name}" does not answer at {worker.address} ({cause}). {advice}'
    )
