"""Stands before every route: the key or the origin, the limits on a body, metrics and faults."""

import asyncio
import hmac
import logging
import time
import traceback
from collections.abc import Sequence

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stx_jax.formats.table_writer import json_line
from stx_jax.serve.limits import Limits
from stx_jax.serve.metrics import Metrics
from stx_jax.serve.origins import check_origin

_KEYED = ("/v1/", "/metrics")
_CLIENT_LEFT = 499  # nginx's status for it
_SAFE = {
    "content-security-policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
}

_log = logging.getLogger(__name__)


def json_response(value: object, status: int = 200, headers: dict | None = None) -> Response:
    return Response(json_line(value), status, headers, "application/json")


class Gate:
    def __init__(
        self, app: ASGIApp, limits: Limits, key: str | None, hosts: Sequence[str], metrics: Metrics
    ) -> None:
        self._app, self._limits, self._key, self._metrics = app, limits, key, metrics
        self._hosts = hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), _CLIENT_LEFT

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(_SAFE)
            await send(message)

        try:
            await self._pass(scope, receive, noting)
        except ClientDisconnect:
            pass
        except HTTPException as error:
            refusal = json_response({"detail": error.detail}, error.status_code, error.headers)  # type: ignore[arg-type]
            await refusal(scope, receive, noting)
        except Exception as error:
            # An error's own message may quote the text.
            frames = "".join(traceback.format_tb(error.__traceback__, -10))
            _log.error("A request failed with %s:\n%s", type(error).__name__, frames)
            detail = f"The service failed on this request ({type(error).__name__})."
            await json_response({"detail": detail}, 500)(scope, receive, noting)
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(time.perf_counter() - started)

    async def _pass(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._key and scope["path"].startswith(_KEYED):
            self._check_key(self._key, Headers(scope=scope))
        unread = [{"type": "http.request", "body": await self._body(Request(scope, receive))}]
        if not self._key and scope["path"] != "/healthz":
            check_origin(Headers(scope=scope), self._hosts)
        MutableHeaders(scope=scope)["content-type"] = "application/json"  # `curl -d` says a form

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)

    @staticmethod
    def _check_key(key: str, headers: Headers) -> None:
        given = headers.get("x-api-key") or headers.get("authorization", "").partition(" ")[2]
        if not hmac.compare_digest(given.strip().encode("latin-1"), key.encode()):
            detail = "The key is missing or wrong. Send it as `Authorization: Bearer KEY`."
            raise HTTPException(401, detail, {"www-authenticate": "Bearer"})

    async def _body(self, request: Request) -> bytes:
        limit, body = self._limits.body_bytes, bytearray()
        too_large = HTTPException(413, f"The body is over {limit:,} bytes, which is the limit.")
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        try:
            async with asyncio.timeout(self._limits.body_seconds):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > limit:
                        raise too_large
        except TimeoutError:
            detail = f"The body did not arrive within {self._limits.body_seconds:g} seconds."
            raise HTTPException(408, detail, {"connection": "close"}) from None
        return bytes(body)
