"""The routes."""

import dataclasses
import importlib.metadata
from collections.abc import Sequence
from typing import Annotated, Any

import prometheus_client
from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer

from stx_jax.errors import UsageError, first_line
from stx_jax.serve import page, schemas
from stx_jax.serve.catalogue import Catalogue
from stx_jax.serve.gate import Gate, json_response
from stx_jax.serve.service import Service

_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.Refusal, "description": description}
    for status, description in {
        400: "The body is not JSON in UTF-8",
        401: "The key is missing or wrong",
        403: "With no key, the Host or the Origin is not the service's",
        404: "No model has that name",
        413: "The body is too large, or has too many texts",
        422: "A field or an option is wrong",
        429: "The queue is full",
        503: "The model could not be loaded",
    }.items()
}


def create_app(models: Catalogue, key: str | None = None, hosts: Sequence[str] = ()) -> FastAPI:
    # FastAPI's own documentation pages load scripts from the internet.
    version = importlib.metadata.version("stx_jax")
    app = FastAPI(title="stx_jax", version=version, docs_url=None, redoc_url=None)
    app.add_middleware(Gate, limits=models.limits, key=key, hosts=hosts, metrics=models.metrics)
    app.add_exception_handler(400, _unreadable)
    app.add_exception_handler(UsageError, _refused)  # type: ignore[arg-type]
    app.add_exception_handler(RequestValidationError, _invalid)  # type: ignore[arg-type]
    # The gate checks the key. This only puts it in the schema.
    keyed = [Security(HTTPBearer(auto_error=False))] if key else []
    app.include_router(_model_routes(models), dependencies=keyed, responses=_REFUSALS)
    app.include_router(page.table_routes(models.limits))
    app.include_router(page.file_routes())

    @app.api_route("/healthz", methods=["HEAD"], include_in_schema=False)
    @app.get("/healthz", responses={503: {"description": "It is warming up"}})
    async def health() -> Response:
        if models.is_healthy:
            return json_response({"status": "ok"})
        return json_response({"status": "warming up"}, 503, {"retry-after": "1"})

    @app.get("/metrics", response_class=Response, dependencies=keyed)
    async def metrics() -> Response:
        content = prometheus_client.generate_latest(models.metrics.registry)
        return Response(content, media_type=prometheus_client.CONTENT_TYPE_LATEST)

    return app


def _model_routes(models: Catalogue) -> APIRouter:
    router = APIRouter(prefix="/v1")

    async def named(
        model: Annotated[str | None, Query(description="The first one if absent")] = None,
    ) -> Service:
        return models.service(model)

    chosen = Depends(named)

    @router.post("/transfer", response_model=schemas.Transferred)
    async def transfer(
        body: schemas.TransferRequest, request: Request, service: Service = chosen
    ) -> Response:
        """Rewrites each text into the style `to`."""
        return json_response({"results": await service.transfer(body, request.receive)})

    @router.post("/split", response_model=schemas.Split)
    async def split(
        body: schemas.SplitRequest, request: Request, service: Service = chosen
    ) -> Response:
        """Gives the start and end of each sentence, in code points."""
        return json_response({"sentences": await service.split(body.text, request.receive)})

    @router.post("/sentences", response_model=schemas.SentencesTransferred)
    async def sentences(
        body: schemas.SentencesRequest, request: Request, service: Service = chosen
    ) -> Response:
        """Rewrites a sentence of a message, with its neighbours in view."""
        return json_response({"results": await service.sentences(body, request.receive)})

    @router.post("/review", response_model=schemas.Reviewed)
    async def review(
        body: schemas.ReviewRequest, request: Request, service: Service = chosen
    ) -> Response:
        """Judges any system's rewrites. It needs a critic."""
        return json_response({"results": await service.review(body, request.receive)})

    @router.post("/classify", response_model=schemas.Classified)
    async def classify(
        body: schemas.ClassifyRequest, request: Request, service: Service = chosen
    ) -> Response:
        """Gives each text's likeliest style."""
        return json_response({"results": await service.classify(body, request.receive)})

    @router.get("/model", response_model=schemas.Description)
    async def model(request: Request, service: Service = chosen) -> Response:
        """The model's method and styles, and the service's limits."""
        await request.body()  # after which `receive` returns only when the client leaves
        return json_response(await service.describe(request.receive))

    @router.get("/models", response_model=schemas.Offers)
    async def offers() -> Response:
        """Lists the models, and loads none."""
        limits = dataclasses.asdict(models.limits)
        return json_response({"models": models.describe(), "limits": limits})

    @router.post("/warmup", response_model=schemas.Warmth)
    async def warmup(service: Service = chosen) -> Response:
        """Starts to load the model, and says at once whether it is ready."""
        return json_response({"ready": service.is_warm})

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
