"""Web servers and TLS on loopback."""

import asyncio
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Files(SimpleHTTPRequestHandler):
    """Keeps connections open, as a CDN does, and notes what it is asked for. /moved/... redirects to the top."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path != "/moved/on":
            return super().do_GET()
        self.send_response(302)
        self.send_header("Location", "/a.m3u8")
        self.send_header("Content-Length", "0")
        return self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=folder)) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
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
