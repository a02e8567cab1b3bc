"""Certificates. The TLS library in PyAV's wheel knows only Red Hat's store, and never says why it refuses one."""

import socket
import ssl
from contextlib import suppress
from urllib.parse import urlsplit

PORTS = {"https": 443, "rtsps": 322, "rtmps": 443, "rtmpts": 443, "tls": 443}


def tls_options() -> dict[str, str]:
    """For FFmpeg: trust what Python does, which is the system's store or `SSL_CERT_FILE`."""
    store = ssl.get_default_verify_paths().cafile
    return {"tls_verify": "1"} | ({"ca_file": store} if store else {})


def distrust(error: ssl.SSLCertVerificationError) -> str:
    cause = error.verify_message.rstrip(".")
    return f"its certificate is not trusted ({cause}); SSL_CERT_FILE can name your own authority"


def certificate_fault(url: str, timeout_s: float) -> str | None:
    """Shakes hands with the server once more, to learn whether its certificate is why FFmpeg gave up."""
    with suppress(OSError, ValueError, KeyError):
        parts = urlsplit(url)
        usual_port = PORTS[parts.scheme]
        with socket.create_connection((parts.hostname, parts.port or usual_port), timeout_s) as connection:
            try:
                ssl.create_default_context().wrap_socket(connection, server_hostname=parts.hostname).close()
            except ssl.SSLCertVerificationError as error:
                return distrust(error)
    return None
