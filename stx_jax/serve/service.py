"""A model behind its queues: what the routes ask, with no word of HTTP but its statuses."""

import asyncio
import dataclasses
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from stx_jax.api.model import Model
from stx_jax.errors import UsageError, first_line
from stx_jax.serve.batcher import Answer, Batcher, QueueFull
from stx_jax.serve.limits import Limits
from stx_jax.serve.metrics import Metrics
from stx_jax.serve.schemas import ClassifyRequest, ReviewRequest, SentencesRequest, TransferRequest

Left = Callable[[], Awaitable[Any]]  # returns once the client has gone

_BATCH_TEXTS = 64
_LONG_CHARACTERS = 2000  # in a request, counted once for each rewrite asked for


class Service:
    """Long requests have a lane of their own, so that a book never holds up a sentence."""

    def __init__(self, load: Callable[[], Model], limits: Limits, metrics: Metrics) -> None:
        self.limits, self.metrics = limits, metrics
        self._model: Model | None = None
        self._short, self._long = (
            Batcher(limits.queue, _BATCH_TEXTS, metrics.batches.observe) for _ in range(2)
        )
        self.warm: Future[list[Any]] = self._short.submit(None, lambda _: self._warm_up(load), [])

    @property
    def is_warm(self) -> bool:
        return self.warm.done() and not self.warm.exception()

    @property
    def held(self) -> int:
        return self._short.held + self._long.held

    @property
    def model(self) -> Model:
        """Waits until it is loaded, so it is for the lanes' threads."""
        if self._model is None and (error := self.warm.exception()):
            raise unloadable(error)
        assert self._model is not None
        return self._model

    def close(self, seconds: float = 5) -> bool:
        """Whether the model is at rest within that time."""
        return all([self._short.close(seconds), self._long.close(seconds)])

    async def transfer(self, request: TransferRequest, left: Left) -> list[dict[str, Any]]:
        options = request.model_dump(exclude={"texts"}, exclude_none=True)

        def answer(texts: list[Any]) -> Sequence[Any]:
            return self.model.transfer(texts, **options)

        size = _characters(request.texts) * (request.n or 1)
        results = await self._ask(("transfer", repr(options)), answer, request.texts, size, left)
        for result in results:
            self.metrics.count(result)
        return [result.to_dict() for result in results]

    async def split(self, text: str, left: Left) -> list[tuple[int, int]]:
        if len(text) > (most := self.limits.message_characters):
            detail = f"The text has {len(text):,} characters, and the limit is {most:,}."
            raise HTTPException(413, f"{detail} Send it in parts.")

        def answer(texts: list[Any]) -> Sequence[Any]:
            return [self.model.sentences(each) for each in texts]

        (spans,) = await self._ask("split", answer, [text], 0, left)
        return list(spans)

    async def sentences(self, request: SentencesRequest, left: Left) -> list[dict[str, Any]]:
        options = request.model_dump(exclude={"texts"})

        def answer(texts: list[Any]) -> Sequence[Any]:
            results = self.model.transfer_between(texts, **options)
            return list(zip(results, _styles(self.model, texts), strict=True))

        size = _characters(request.texts) * request.n + len(request.before + request.after)
        found = await self._ask(("sentences", repr(options)), answer, request.texts, size, left)
        for result, _ in found:
            self.metrics.count(result)
        return [result.to_dict() | {"source_style": style} for result, style in found]

    async def review(self, request: ReviewRequest, left: Left) -> list[dict[str, Any]]:
        sources, rewrites = request.sources, request.rewrites
        if len(sources) != len(rewrites):
            raise UsageError(f"There are {len(sources)} sources and {len(rewrites)} rewrites.")

        def answer(pairs: list[Any]) -> Sequence[Any]:
            return self.model.review([a for a, _ in pairs], [b for _, b in pairs], request.to)

        pairs, size = list(zip(sources, rewrites, strict=True)), _characters(sources + rewrites)
        reviews = await self._ask(("review", request.to), answer, pairs, size, left)
        return [{"confidence": review.confidence, "flags": review.flags} for review in reviews]

    async def classify(self, request: ClassifyRequest, left: Left) -> list[dict[str, Any]]:
        def answer(texts: list[Any]) -> Sequence[Any]:
            return self.model.classify(texts)

        texts = request.texts
        found = await self._ask("classify", answer, texts, _characters(texts), left)
        return [{"source": t or "", **c._asdict()} for t, c in zip(texts, found, strict=True)]

    async def describe(self, left: Left) -> dict[str, Any]:
        if self._model is None:
            await self._ask("load", lambda _: [self.model], [None], 0, left)
        described = {name: getattr(self.model, name) for name in ("method", "styles", "has_critic")}
        return described | {"limits": dataclasses.asdict(self.limits)}

    def _warm_up(self, load: Callable[[], Model]) -> list[Any]:
        self._model = load()
        self._model.warmup()
        return []

    async def _ask(
        self, options: Any, answer: Answer, items: Sequence[Any], size: int, left: Left
    ) -> list[Any]:
        limit = min(self.limits.texts, self.limits.queue)
        if len(items) > limit:
            raise HTTPException(413, f"There are {len(items):,} texts, and the limit is {limit:,}.")
        # A long request shares no batch, so that its work can stop when its client leaves.
        lane, options = (
            (self._long, object()) if size > _LONG_CHARACTERS else (self._short, options)
        )
        try:
            answered = asyncio.wrap_future(lane.submit(options, answer, items))
        except QueueFull:
            detail = f"The queue of {self.limits.queue:,} texts is full. Try again shortly."
            raise HTTPException(429, detail, {"retry-after": "1"}) from None
        gone = asyncio.ensure_future(left())
        try:
            await asyncio.wait([answered, gone], return_when=asyncio.FIRST_COMPLETED)
            if not answered.done():
                raise ClientDisconnect
            return answered.result()
        finally:
            answered.cancel()
            gone.cancel()


def _characters(texts: Sequence[str | None]) -> int:
    return sum(len(text or "") for text in texts)


def _styles(model: Model, texts: Sequence[str | None]) -> list[str | None]:
    try:
        return [found.style for found in model.classify(texts)]
    except UsageError:  # a model that has only a description
        return [None] * len(texts)


def unloadable(error: BaseException) -> HTTPException:
    cause = str(error) if isinstance(error, UsageError) else first_line(error)
    return HTTPException(503, f"The model could not be loaded. {cause}")
