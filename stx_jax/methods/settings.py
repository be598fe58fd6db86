"""Builds a method's config from the package's defaults, and freezes it."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from stx_jax import config as shared
from stx_jax.config import (
    FIRST_RECIPE,
    ModelSettings,
    Settings,
    build_section,
    convert_seed,
    flatten,
)
from stx_jax.errors import UsageError, unknown
from stx_jax.methods import METHODS
from stx_jax.methods.protocol import Trainable

_SHARED_PRESETS: dict[str, dict[str, Any]] = {
    "full": {},
    "small": {
        "train.steps_per_dispatch": 1,
        "train.checkpoint_every": 250,
        "train.validate_every": 500,
        "train.validation_sentences": 200,
        "train.calibration_sentences": 128,
        "rewrite.batch_size": 32,
    },
    "smoke": {
        "optimizer.name": "adam",
        "optimizer.learning_rate": 1e-2,
        "optimizer.warmup_steps": 20,
        "train.steps": 200,
        "train.batch_size": 32,
        "train.buckets": 1,
        "train.steps_per_dispatch": 1,
        "train.log_every": 10,
        "train.checkpoint_every": 50,
        "train.validate_every": 100,
        "train.validation_sentences": 32,
        "train.calibration_sentences": 16,
        "rewrite.batch_size": 16,
    },
}


def _sections(method: str) -> dict[str, type]:
    if method not in METHODS:
        raise UsageError(f"{unknown('method', method, METHODS).message} Or install its package.")
    kind = METHODS[method]
    sections = {
        "model": kind.model_config,
        "decode": kind.decode_config,
        "rewrite": kind.rewrite_config,
    }
    if not issubclass(kind, Trainable):
        return sections
    training = {"optimizer": shared.OptimizerSpec, "train": shared.TrainConfig}
    return {"data": kind.data_config, **sections, **training}


def defaults(method: str, preset: str) -> dict[str, Any]:
    """Every field by its dotted name, as the default recipe has it."""
    sections = {name: dataclasses.asdict(kind()) for name, kind in _sections(method).items()}
    if "train" not in sections:
        raise UsageError(f"The {method} method only writes, and cannot be trained.")
    if preset not in _SHARED_PRESETS:
        raise unknown("preset", preset, _SHARED_PRESETS)
    presets = METHODS[method].presets
    fields: dict[str, Any] = {"method": method, "preset": preset, "recipe": "default", "seed": 0}
    fields |= {**flatten(sections), "data.min_sentences": shared.MIN_SENTENCES}
    fields |= {**presets.get("full", {}), **_SHARED_PRESETS[preset]}
    return fields | dict(presets.get(preset, {}))


def resolve(config: Mapping[str, Any], overrides: Mapping[str, Any]) -> Settings:
    """Applies the recipe to the fields that the config left alone, and then the overrides."""
    flat = flatten(config)
    method = flat.get("method", "")
    untouched = defaults(method, flat.get("preset", "full"))
    for name in [*flat, *overrides]:
        if name not in untouched:
            raise _unknown_field(name, untouched)
    for name in ("method", "preset"):
        if overrides.get(name, untouched[name]) != untouched[name]:
            raise UsageError(f"The {name} is chosen by the config file, not by an override.")
    flat = untouched | flat
    recipe, recipes = overrides.get("recipe", flat["recipe"]), METHODS[method].recipes
    if recipe not in recipes:
        raise unknown(f"recipe of {method}", recipe, recipes)
    flat |= {
        name: value for name, value in recipes[recipe].items() if flat[name] == untouched[name]
    }
    return freeze(flat | dict(overrides))


def freeze(config: Mapping[str, Any]) -> Any:
    """Checks every field. One that is absent, as in an older run, takes its dataclass's default.

    A method that is trained gets `Settings`, and one that only writes `ModelSettings`.
    """
    flat = flatten(config)
    sections: dict[str, Any] = {
        name: build_section(kind, name, flat) for name, kind in _sections(flat["method"]).items()
    }
    if "train" not in sections:
        return ModelSettings(flat["method"], **sections)
    seed = convert_seed(flat["seed"])
    recipe, first = flat["recipe"], METHODS[flat["method"]].recipes.get(FIRST_RECIPE, {})
    if recipe == "default" and first.keys() - flat.keys():  # written before the default changed
        recipe = FIRST_RECIPE
    return Settings(flat["method"], preset=flat["preset"], recipe=recipe, seed=seed, **sections)


def resuming(asked: Settings, held: Settings) -> Settings:
    """The command that began a run resumes it, though the defaults have changed since."""
    if asked.method != held.method:
        return asked
    flat, old = flatten(asked.to_dict()), flatten(held.to_dict())
    untouched, changed = defaults(asked.method, asked.preset), ["data.min_sentences"]
    if (asked.recipe, held.recipe) == ("default", FIRST_RECIPE):
        changed += ["recipe", "train.steps", *METHODS[asked.method].recipes[FIRST_RECIPE]]
    return freeze(flat | {name: old[name] for name in changed if flat[name] == untouched[name]})


def for_inference(settings: ModelSettings, overrides: Mapping[str, Any]) -> Any:
    """With other `decode` and `rewrite` fields, which need no training."""
    known = flatten(settings.to_dict())
    for name in overrides.keys() & known.keys():
        if not name.startswith(("decode.", "rewrite.")):
            raise UsageError(f"config.{name} is fixed by training; decode.* and rewrite.* are not.")
    return with_fields(settings, overrides)


def with_fields(settings: ModelSettings, overrides: Mapping[str, Any]) -> Any:
    flat = flatten(settings.to_dict())
    for name in sorted(overrides.keys() - flat.keys()):
        raise _unknown_field(name, flat)
    return freeze(flat | dict(overrides))


def _unknown_field(name: str, fields: Mapping[str, Any]) -> UsageError:
    section = name.partition(".")[0] + "."
    return unknown("config field", name, [f for f in fields if f.startswith(section)] or fields)
