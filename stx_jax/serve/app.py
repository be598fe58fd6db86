"""The routes."""

import importlib.metadata
import importlib.resources
from collections.abc import Sequence
from typing import Any

import prometheus_client
from fastapi import APIRouter, FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer

from stx_jax.errors import UsageError, first_line
from stx_jax.serve import schemas
from stx_jax.serve.gate import Gate, json_response
from stx_jax.serve.service import Service

_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/pairs.js": ("pairs.js", "text/javascript"),
}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.Refusal, "description": description}
    for status, description in {
        400: "The body is not JSON in UTF-8",
        401: "The key is missing or wrong",
        403: "With no key, the Host or the Origin is not the service's",
        413: "The body is too large, or has too many texts",
        422: "A field or an option is wrong",
        429: "The queue is full",
    }.items()
}


def create_app(service: Service, key: str | None = None, hosts: Sequence[str] = ()) -> FastAPI:
    # FastAPI's own documentation pages load scripts from the internet.
    version = importlib.metadata.version("stx_jax")
    app = FastAPI(title="stx_jax", version=version, docs_url=None, redoc_url=None)
    app.add_middleware(Gate, limits=service.limits, key=key, hosts=hosts, metrics=service.metrics)
    app.add_exception_handler(400, _unreadable)
    app.add_exception_handler(UsageError, _refused)  # type: ignore[arg-type]
    app.add_exception_handler(RequestValidationError, _invalid)  # type: ignore[arg-type]
    # The gate checks the key. This only puts it in the schema.
    keyed = [Security(HTTPBearer(auto_error=False))] if key else []
    app.include_router(_model_routes(service), dependencies=keyed, responses=_REFUSALS)

    @app.api_route("/healthz", methods=["HEAD"], include_in_schema=False)
    @app.get("/healthz", responses={503: {"description": "It is warming up"}})
    async def health() -> Response:
        if service.warm.done() and not service.warm.exception():
            return json_response({"status": "ok"})
        return json_response({"status": "warming up"}, 503, {"retry-after": "1"})

    @app.get("/metrics", response_class=Response, dependencies=keyed)
    async def metrics() -> Response:
        content = prometheus_client.generate_latest(service.metrics.registry)
        return Response(content, media_type=prometheus_client.CONTENT_TYPE_LATEST)

    async def page(request: Request) -> Response:
        name, media_type = _PAGE[request.scope["route"].path]
        file = importlib.resources.files(__package__) / "templates" / name
        return Response(file.read_bytes(), media_type=media_type)

    for path in _PAGE:
        app.add_api_route(path, page, include_in_schema=False)
    return app


def _model_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.post("/transfer", response_model=schemas.Transferred)
    async def transfer(body: schemas.TransferRequest, request: Request) -> Response:
        """Rewrites each text into the style `to`."""
        return json_response({"results": await service.transfer(body, request.receive)})

    @router.post("/review", response_model=schemas.Reviewed)
    async def review(body: schemas.ReviewRequest, request: Request) -> Response:
        """Judges any system's rewrites. It needs a critic."""
        return json_response({"results": await service.review(body, request.receive)})

    @router.post("/classify", response_model=schemas.Classified)
    async def classify(body: schemas.ClassifyRequest, request: Request) -> Response:
        """Gives each text's likeliest style."""
        return json_response({"results": await service.classify(body, request.receive)})

    @router.get("/model", response_model=schemas.Description)
    async def model() -> Response:
        """The model's method and styles, and the service's limits."""
        return json_response(service.describe())

    return router


async def _refused(_: Request, error: UsageError) -> Response:
    """A request's fields have the names of Python's options."""
    return json_response({"detail": error.spelt(lambda name, _: name)}, 422)


async def _unreadable(_: Request, error: Exception) -> Response:
    """FastAPI names no cause for a body that fails otherwise than by its syntax."""
    match cause := error.__cause__ or error:
        case UnicodeDecodeError():
            fault = f"is not UTF-8: byte {cause.start} is 0x{cause.object[cause.start]:02x}"
        case RecursionError():
            fault = "is nested too deeply"
        case _:
            fault = f"cannot be read: {first_line(cause)}"
    return json_response({"detail": f"The body {fault}."}, 400)


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    """Names the first faults, without the copy of the input that FastAPI would send back."""
    faults = error.errors()
    if faults[0]["type"] == "json_invalid":
        cause = f"{faults[0]['ctx']['error']}, at character {faults[0]['loc'][-1]}"
        return json_response({"detail": f"The body is not JSON: {cause}."}, 400)
    named = (
        f"{'.'.join(map(str, f['loc'][1:]))[:80] or 'The body'}: {f['msg']}." for f in faults[:3]
    )
    return json_response({"detail": " ".join(named)}, 422)
