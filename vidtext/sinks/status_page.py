"""Serves an `Overview` over HTTP, from one thread of its own, which no stream ever waits for."""

import asyncio
import hmac
import ipaddress
import logging
import re
import secrets
from base64 import b64decode
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from vidtext.errors import OutputError, UsageError
from vidtext.sinks.overview import Overview
from vidtext.sinks.report import rendered

log = logging.getLogger(__name__)
# The complaint about a malformed request quotes it, token and all.
log.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))

SHORTEST_TOKEN = 12
MOST_CONNECTIONS = 128  # beyond this the oldest is cut, so idle clients cannot use up memory or descriptors
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
POLICY = "default-src 'none'; connect-src 'self'; img-src blob: data:; style-src 'unsafe-inline'; script-src 'nonce-{}'"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def token_in(request: web.Request) -> str:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            given = b64decode(given).decode().partition(":")[2]
    return request.query.get("token") or given


def application(overview: Overview, token: str | None) -> web.Application:
    nonce = secrets.token_hex(16)
    html = rendered("status.html", nonce=nonce)

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not token:  # another site can point its own name at this machine, but the browser then sends that name
            if is_loopback(re.sub(r":\d+$", "", request.host).strip("[]").lower()):
                return await handler(request)
            raise web.HTTPForbidden(text="Open this page as localhost, or give vidtext an --http-token.")
        if request.path == "/health" or hmac.compare_digest(*map(as_bytes, (token_in(request), token))):
            return await handler(request)
        challenge = {"WWW-Authenticate": 'Basic realm="vidtext", charset="UTF-8"'}
        raise web.HTTPUnauthorized(headers=challenge, text="Give the token as the password, with any user name.")

    async def page(_: web.Request) -> web.Response:
        headers = HEADERS | {"Content-Security-Policy": POLICY.format(nonce)}
        return web.Response(text=html, content_type="text/html", headers=headers)

    async def status(_: web.Request) -> web.Response:
        return web.json_response(text=overview.to_json(), headers=HEADERS)

    async def health(_: web.Request) -> web.Response:
        found = overview.health()
        return web.json_response(found, status=200 if found["healthy"] else 503, headers=HEADERS)

    async def picture(request: web.Request) -> web.Response:
        if not (jpeg := overview.jpeg(request.match_info["slug"])):
            raise web.HTTPNotFound
        return web.Response(body=jpeg, content_type="image/jpeg", headers=HEADERS)

    routes = {"/": page, "/status.json": status, "/health": health, "/pictures/{slug}.jpg": picture}
    app = web.Application(middlewares=[guard])
    app.add_routes(web.get(path, handler) for path, handler in routes.items())
    return app


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


@contextmanager
def serving(overview: Overview, host: str, port: int, token: str | None) -> Iterator[None]:
    if not (token or is_loopback(host)):
        raise UsageError(f"other machines could see a page at {host}: set VIDTEXT_HTTP_TOKEN, or give --http-token")
    if token and len(token) < SHORTEST_TOKEN:
        raise UsageError(f"the page's token needs at least {SHORTEST_TOKEN} characters")
    runner = web.AppRunner(application(overview, token), access_log=None, logger=log, shutdown_timeout=0.1)

    def connection() -> asyncio.Protocol:
        assert runner.server
        for old in [each.transport for each in runner.server.connections if each.transport][: 1 - MOST_CONNECTIONS]:
            old.abort()
        return runner.server()

    async def serve() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        await runner.setup()
        with closing(await loop.create_server(connection, host, port)):
            started.set_result(partial(loop.call_soon_threadsafe, stop.set))
            await stop.wait()
        await runner.cleanup()

    started: Future[Any] = Future()  # it gives what stops the server
    with ThreadPoolExecutor(1, "vidtext-page") as thread:
        served = thread.submit(asyncio.run, serve())
        try:
            stop_serving = next(as_completed([started, served])).result()
        except (OSError, UnicodeError) as error:
            raise OutputError(f"the page cannot be served at {host}:{port}: {error.args[-1]}") from None
        try:
            yield
        finally:
            stop_serving()
