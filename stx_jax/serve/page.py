"""The page's files, and the routes that read and write its tables."""

import importlib.resources
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from stx_jax.serve import schemas
from stx_jax.serve.downloads import csv_line, pair_lines
from stx_jax.serve.gate import json_response
from stx_jax.serve.limits import Limits
from stx_jax.serve.uploads import read_table

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}


def file_routes() -> APIRouter:
    folder = importlib.resources.files(__package__) / "templates"
    files = {f"/{f.name}": f for f in folder.iterdir() if f.name.rpartition(".")[2] in _TYPES}
    files["/"] = files.pop("/index.html")

    async def page(request: Request) -> Response:
        file = files[request.scope["route"].path]
        media_type = _TYPES[file.name.rpartition(".")[2]]
        return Response(file.read_bytes(), 200, {"cache-control": "no-cache"}, media_type)

    router = APIRouter(include_in_schema=False)
    for path in files:
        router.add_api_route(path, page)
    return router


def table_routes(limits: Limits) -> APIRouter:
    router = APIRouter(prefix="/v1/page", include_in_schema=False)

    @router.post("/table")
    async def table(name: Annotated[str, Query(max_length=255)], request: Request) -> Response:
        content = await request.body()
        return json_response(await run_in_threadpool(read_table, content, name, limits))

    @router.post("/csv")
    def csv(body: schemas.RowsRequest) -> Response:
        return json_response({"lines": "".join(map(csv_line, body.rows))})

    @router.post("/pairs")
    def pairs(body: schemas.PairsRequest) -> Response:
        return json_response(pair_lines(body.styles, body.pairs))

    return router
