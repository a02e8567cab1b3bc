"""Web servers and TLS on loopback."""

import asyncio
import re
import ssl
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Files(SimpleHTTPRequestHandler):
    """Keeps connections open, as a CDN does, and notes what it is asked for. /moved/on redirects to /a.m3u8."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.asked.append(self.path)
        if (
            self.server.login
            and self.headers["Authorization"] != f"Basic {b64encode(self.server.login.encode()).decode()}"
        ):
            self.answer(401, {"WWW-Authenticate": 'Basic realm="clips"'})
        elif self.path == "/moved/on":
            self.answer(302, {"Location": "/a.m3u8"})
        elif wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or ""):
            self.answer(206, {}, Path(self.translate_path(self.path)).read_bytes()[int(wanted[1]) : int(wanted[2]) + 1])
        else:
            super().do_GET()

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=folder)) as server:
        server.asked, server.login, server.url = [], None, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server
        finally:
            server.shutdown()


def make_certificate(path, address="127.0.0.1"):
    """Self-signed, with its key in the same file."""
    words = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:{address}"
    subprocess.run(["openssl", *words.split(), "-keyout", path, "-out", path], check=True, capture_output=True)
    return path


@contextmanager
def behind_tls(port, certificate):
    """Gives the port at which another is served through TLS."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)

    async def copy(reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
                await writer.drain()
        writer.close()

    async def relay(reader, writer):
        with suppress(OSError):
            if first := await reader.read(2**16):  # a client that refuses the certificate says nothing
                inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", port)
                inner_writer.write(first)
                await asyncio.gather(copy(reader, inner_writer), copy(inner_reader, writer))
        writer.close()

    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        server = runner.run(asyncio.start_server(relay, "127.0.0.1", 0, ssl=context))
        (thread := threading.Thread(target=loop.run_forever)).start()
        try:
            yield server.sockets[0].getsockname()[1]
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            server.close()
