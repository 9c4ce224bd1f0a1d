"""QEMU's control channel on a loopback port, where each side must show the VM's own certificate."""

import socket
import ssl
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from hornet_pipeline.workers.config import LOOPBACK

# QEMU looks for these three names.
AUTHORITY, CERTIFICATE, KEY = "ca-cert.pem", "server-cert.pem", "server-key.pem"
PORT = "qmp.port"


def prepare(folder: Path) -> list[str]:
    authority, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    (folder / AUTHORITY).write_bytes(_certify(authority, authority))
    (folder / CERTIFICATE).write_bytes(_certify(key, authority))
    (folder / KEY).write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    (folder / PORT).write_text(str(port))
    return [
        *("-object", "tls-creds-x509,id=tls,dir=.,endpoint=server,verify-peer=on"),
        *("-chardev", f"socket,id=qmp,host={LOOPBACK},port={port},server=on,wait=off,tls-creds=tls"),
        *("-mon", "chardev=qmp,mode=control"),
    ]


def connect(folder: Path, timeout: float) -> socket.socket:
    port = int((folder / PORT).read_text())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.load_verify_locations(folder / AUTHORITY)
    context.load_cert_chain(folder / CERTIFICATE, folder / KEY)
    with socket.create_connection((LOOPBACK, port), timeout) as line:
        try:
            return context.wrap_socket(line)
        except ssl.SSLError as error:
            raise ConnectionRefusedError("another program has taken the port") from error


def _certify(key: ec.EllipticCurvePrivateKey, authority: ec.EllipticCurvePrivateKey) -> bytes:
    is_authority = key is authority
    issuer = x509.Name.from_rfc4514_string("CN=hornet authority")
    certificate = x509.CertificateBuilder(
        issuer_name=issuer,
        subject_name=issuer if is_authority else x509.Name.from_rfc4514_string("CN=hornet"),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=datetime(2020, 1, 1, tzinfo=UTC),
        not_valid_after=datetime(2120, 1, 1, tzinfo=UTC),
    ).add_extension(x509.BasicConstraints(ca=is_authority, path_length=None), critical=True)
    return certificate.sign(authority, SHA256()).public_bytes(Encoding.PEM)
