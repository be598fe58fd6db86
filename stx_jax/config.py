"""The settings that every method shares, and the way from a ConfigDict to frozen dataclasses."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, TypeVar

from stx_jax.errors import UsageError, unknown

BUCKET_SAVING = 1.5  # tokens of padding that make a further bucket worth its compilation
MIN_SENTENCES = 5  # different ones that must share a word or phrase before an export may hold it
FIRST_RECIPE = "0.1"  # the default of that release, in a method whose default has changed

Section = TypeVar("Section")


def within(default: Any, low: float, high: float = math.inf) -> Any:
    """A numeric field with its allowed range, both ends included."""
    return dataclasses.field(default=default, metadata={"range": (low, high)})


def one_of(*choices: str) -> Any:
    """A text field whose first choice is its default."""
    return dataclasses.field(default=choices[0], metadata={"choices": choices})


def check_heads(width: int, heads: int) -> None:
    if width % (2 * heads):
        raise UsageError(
            f"config.model.width must be a multiple of {2 * heads}, twice the heads, not {width}."
        )


@dataclasses.dataclass(frozen=True)
class NoFields:
    pass


@dataclasses.dataclass(frozen=True)
class SearchConfig:
    """How a method that writes whole sentences decodes them."""

    search: str = one_of("beam", "greedy", "sample")
    beams: int = within(4, 1, 64)
    temperature: float = within(1.0, 0.01)


@dataclasses.dataclass(frozen=True)
class DataConfig:
    name: str = "yelp"
    path: str = ""
    min_sentences: int = within(1, 1)  # as in runs that lack it; new ones have MIN_SENTENCES


@dataclasses.dataclass(frozen=True)
class OptimizerSpec:
    name: str = one_of("muon", "adam", "sgd")
    learning_rate: float = within(3e-3, 0)
    schedule: str = one_of("inverse_sqrt", "constant", "tenth_per_epoch")
    warmup_steps: int = within(100, 0)
    decay_steps: int = within(1000, 1)
    final_learning_rate: float = within(1e-4, 0)
    weight_decay: float = within(0.05, 0)
    clip_norm: float = within(1.0, 0)
    average: float = within(0.998, 0, 0.99999)
    muon_iterations: int = within(5, 1, 10)


@dataclasses.dataclass(frozen=True)
class TrainConfig:
    steps: int = within(6000, 1)
    batch_size: int = within(512, 1)
    buckets: int = within(3, 1, 6)
    accumulate: int = within(1, 1)
    steps_per_dispatch: int = within(10, 1, 1000)
    precision: str = one_of("auto", "float32", "bfloat16")
    shard_parameters: bool = False
    log_every: int = within(50, 1)
    checkpoint_every: int = within(500, 1)
    validate_every: int = within(1000, 1)
    validation_sentences: int = within(400, 1)
    calibration_sentences: int = within(400, 1)
    bucket_saving: float = within(BUCKET_SAVING, 0)


@dataclasses.dataclass(frozen=True)
class RewriteConfig:
    rank: bool = True
    confidence: float = within(0.9, 0.5, 0.9999)
    style_weight: float = within(2.0, 0)
    change_cost: float = within(0.5, 0)
    variety: float = within(12.0, 0)
    reviews: int = within(3, 0, 100)
    batch_size: int = within(128, 1)
    entailment: bool = False
    least_meaning: float = within(0.55, 0, 1)
    retry_below: float = within(0.0, 0, 1)


@dataclasses.dataclass(frozen=True)
class ModelSettings:
    """All that rewriting needs. `model` and `decode` are the method's own dataclasses."""

    method: str
    model: Any
    decode: Any
    rewrite: Any  # a RewriteConfig, to which a method may add fields

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


@dataclasses.dataclass(frozen=True)
class Settings(ModelSettings):
    """A whole config, as training needs it."""

    preset: str
    recipe: str
    seed: int
    data: Any  # a DataConfig, likewise
    optimizer: OptimizerSpec
    train: TrainConfig


@dataclasses.dataclass(frozen=True)
class Recipe:
    """How a network is fitted, where there is no corpus."""

    seed: int
    optimizer: OptimizerSpec
    train: TrainConfig


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"a": {"b": 1}}` as `{"a.b": 1}`."""
    flat: dict[str, Any] = {}
    for name, value in nested.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value
    return flat


def build_section(kind: type[Section], name: str, flat: Mapping[str, Any]) -> Section:
    """The dataclass of the fields under `name`, each converted and checked."""
    values = {
        field.name: _checked(path, flat[path], field)
        for field in dataclasses.fields(kind)  # type: ignore[arg-type]
        if (path := f"{name}.{field.name}") in flat
    }
    return kind(**values)


def convert(path: str, value: Any, kind: type) -> Any:
    """A value, perhaps typed as text on a command line, as the type of its field."""
    text = str(value)
    try:
        if kind is bool:
            return {"true": True, "1": True, "false": False, "0": False}[text.lower()]
        if kind is int and float(text).is_integer():
            return int(text) if text.isdecimal() else int(float(text))
        return kind(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise UsageError(f"config.{path} must be {wanted}, not {text!r}.") from None


def convert_seed(value: Any) -> int:
    seed: int = convert("seed", value, int)
    if not 0 <= seed < 2**32:
        raise UsageError(f"config.seed must be from 0 to {2**32 - 1}, not {seed}.")
    return seed


def _checked(path: str, value: Any, field: "dataclasses.Field[Any]") -> Any:
    value = convert(path, value, type(field.default))
    if "choices" in field.metadata and value not in field.metadata["choices"]:
        raise unknown(f"config.{path}", value, field.metadata["choices"])
    if "range" in field.metadata:
        low, high = field.metadata["range"]
        if not (low <= value <= high and math.isfinite(value)):
            allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            raise UsageError(f"config.{path} must be {allowed}, not {value}.")
    return value
