"""The models that a server offers. Each is loaded when it is first asked for."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from starlette.exceptions import HTTPException

from stx_jax import ready
from stx_jax.api.model import Model, load
from stx_jax.errors import unknown
from stx_jax.serve.limits import Limits
from stx_jax.serve.metrics import Metrics
from stx_jax.serve.service import Service, unloadable


class Offer(NamedTuple):
    load: Callable[[], Model]
    styles: tuple[str, ...]
    purpose: str = ""
    download_bytes: int = 0  # on first use


def ready_made(config: Mapping[str, Any]) -> dict[str, Offer]:
    return {
        name: Offer(
            # By its path, since a folder of the same name would win over the name.
            functools.partial(load, ready.FOLDER / name, config),
            model.styles,
            model.purpose,
            model.download_bytes,
        )
        for name, model in ready.MODELS.items()
    }


class Catalogue:
    """The first offer answers the requests that name no model."""

    def __init__(self, models: Model | Mapping[str, Offer], limits: Limits) -> None:
        """A model that is already loaded is warmed up at once."""
        self.limits, self.metrics = limits, Metrics()
        self._services: dict[str, Service] = {}
        self.metrics.queued.set_function(lambda: sum(s.held for s in [*self._services.values()]))
        self.only: Service | None = None
        if isinstance(models, Mapping):
            self._offers = dict(models)
        else:
            self._offers = {"default": Offer(lambda: models, tuple(models.styles))}
            self.only = self.service(None)

    @property
    def is_healthy(self) -> bool:
        return self.only is None or self.only.is_warm

    def service(self, name: str | None) -> Service:
        """A failure to load is told once, and the next request tries again."""
        name = next(iter(self._offers)) if name is None else name
        if name not in self._offers:
            raise HTTPException(404, str(unknown("model", name[:80], self._offers)))
        if name not in self._services:
            self._services[name] = Service(self._offers[name].load, self.limits, self.metrics)
        service = self._services[name]
        if service.warm.done() and (error := service.warm.exception()):
            self._services.pop(name).close(0)
            raise unloadable(error)
        return service

    def describe(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "styles": styles, "purpose": purpose, "download_bytes": size}
            for name, (_, styles, purpose, size) in self._offers.items()
        ]

    def close(self, seconds: float = 5) -> bool:
        """Whether each model is at rest within that time."""
        closed = [service.close(seconds) for service in self._services.values()]
        return all(closed)
