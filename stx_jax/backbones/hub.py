"""A pretrained model's files, from the Hugging Face hub or a folder.

Only JSON, word lists and safetensors are read, so nothing is unpickled and none of a model's own
code runs.
"""

import contextlib
import dataclasses
import functools
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub
import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, which some weights are stored in)
import numpy as np
import safetensors
import tokenizers

from stx_jax import storage
from stx_jax.errors import UsageError, first_line

# The models that are used by default. Any other is pinned when it is first fetched.
REVISIONS = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": (
        "714eb0fa89d2f80546fda750413ed43d93601a13"
    ),
    "distilbert/distilgpt2": "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    "distilbert/distilroberta-base": "fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b",
    "facebook/bart-base": "aadd2ab0ae0c8268c7c9693540e9904811f36177",
    "google-bert/bert-base-cased": "cd5ef92a9fb2f889e972770a36d4ed042daf221e",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
_CONFIG, _WEIGHTS, _SHARDS = "config.json", "model.safetensors", "model.safetensors.index.json"


@dataclasses.dataclass(frozen=True)
class Pin:
    """What a run stores in place of frozen weights."""

    name: str  # a hub name, or a folder's absolute path
    revision: str | None  # the hub's commit; None for a folder
    sha256: str  # of the weights


class Pretrained:
    """`name` is a folder, a hub name, or `name@revision`. Files are fetched when first read."""

    def __init__(self, name: str) -> None:
        folder = Path(name).expanduser()
        self.revision: str | None
        if name and folder.is_dir():
            self.name, self.revision = str(folder.resolve()), None
        elif name.startswith(("/", ".", "~")):
            raise UsageError(f"There is no folder {name} to load a pretrained model from.")
        else:
            self.name, _, revision = name.partition("@")
            self.revision = revision or REVISIONS.get(self.name, "main")
        config = self._file(_CONFIG)
        if self.revision:  # a branch may move between one file and the next
            self.revision = config.parent.name
        self.config: dict[str, Any] = self._json(config)

    @classmethod
    def from_pin(cls, pin: Pin) -> "Pretrained":
        """The very weights that were pinned, or an error."""
        model = cls(f"{pin.name}@{pin.revision}" if pin.revision else pin.name)
        if model.pin.sha256 != pin.sha256:
            raise UsageError(
                f"The weights of {pin.name} are not those that this run was made with: their "
                f"SHA-256 is {model.pin.sha256[:12]}, not {pin.sha256[:12]}. Put those back."
            )
        return model

    @functools.cached_property
    def pin(self) -> Pin:
        digest = hashlib.sha256()
        for path in self._weight_files:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return Pin(self.name, self.revision, digest.hexdigest())

    @property
    def weight_bytes(self) -> int:
        return sum(path.stat().st_size for path in self._weight_files)

    def weights(self) -> dict[str, np.ndarray]:
        """Every tensor under PyTorch's name for it and in its layout, floats as float32."""
        tensors = {}
        for path in self._weight_files:
            with self._reading(path), safetensors.safe_open(path, "numpy") as file:
                for key in file.keys():  # noqa: SIM118  (it is no mapping)
                    tensor = file.get_tensor(key)
                    is_float = tensor.dtype.kind not in "biu"
                    tensors[key] = tensor.astype(np.float32, copy=False) if is_float else tensor
        return tensors

    def tokenizer(self) -> tokenizers.Tokenizer:
        """With no padding or truncation. A user's "<mask>" is text, not the special token."""
        path = self._file("tokenizer.json", "vocab.txt")
        lowercase = path.suffix == ".txt" and self.settings("tokenizer").get("do_lower_case", True)
        with self._reading(path):
            if path.suffix == ".json":
                tokenizer = tokenizers.Tokenizer.from_file(str(path))
            else:
                pieces = tokenizers.BertWordPieceTokenizer(str(path), lowercase=lowercase)
                tokenizer = tokenizers.Tokenizer.from_str(pieces.to_str())
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        return tokenizer

    def settings(self, kind: str) -> dict[str, Any]:
        """`tokenizer_config.json` or `generation_config.json`, which a model may lack."""
        try:
            path = self._file(f"{kind}_config.json")
        except UsageError:
            return {}
        return self._json(path)

    @functools.cached_property
    def _weight_files(self) -> list[Path]:
        path = self._file(_WEIGHTS, _SHARDS)
        if path.name == _WEIGHTS:
            return [path]
        with self._reading(path):
            shards = sorted(set(storage.read_json(path)["weight_map"].values()))
        return [self._file(shard) for shard in shards]

    def _file(self, *choices: str) -> Path:
        """The first of `choices` that the model has. The network is the last resort."""
        if self.revision is None:
            for choice in choices:
                if (path := Path(self.name, choice)).is_file():
                    return path
            raise UsageError(f"The model in {self.name} has no {' or '.join(choices)}.")
        failures = []
        for cached in True, False:
            for choice in choices:
                try:
                    return Path(
                        huggingface_hub.hf_hub_download(
                            self.name, choice, revision=self.revision, local_files_only=cached
                        )
                    )
                except Exception as error:  # the hub's errors and its HTTP client's share no base
                    failures.append(error)
        failure = failures[len(choices)]
        raise UsageError(
            f"Cannot fetch {choices[0]} of the pretrained model {self.name!r} from the Hugging "
            f"Face hub: {first_line(failure.__cause__ or failure)}\n"  # type: ignore[arg-type]
            "Check the name and the connection, or give a folder that holds the model."
        ) from failure

    def _json(self, path: Path) -> dict[str, Any]:
        with self._reading(path):
            return dict(storage.read_json(path))

    @contextlib.contextmanager
    def _reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # `tokenizers` raises bare Exceptions
            raise UsageError(
                f"Cannot read {path}: {first_line(error)}\nDelete it and fetch {self.name} again."
            ) from error
