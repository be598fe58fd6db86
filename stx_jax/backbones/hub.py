"""A pretrained model's files, from the Hugging Face hub or a folder.

Only JSON, word lists and safetensors are read, so nothing is unpickled and none of a model's own
code runs.
"""

import contextlib
import dataclasses
import functools
import hashlib
import json
import re
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub
import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, which some weights are stored in)
import numpy as np
import safetensors
import tokenizers
from huggingface_hub import errors as hub_errors

from stx_jax import storage
from stx_jax.errors import UsageError, first_line

# The models that are used by default. Any other is pinned when it is first fetched.
REVISIONS = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": (
        "714eb0fa89d2f80546fda750413ed43d93601a13"
    ),
    "distilbert/distilgpt2": "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    "distilbert/distilroberta-base": "fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b",
    "facebook/bart-base": "aadd2ab0ae0c8268c7c9693540e9904811f36177",
    "google-bert/bert-base-cased": "cd5ef92a9fb2f889e972770a36d4ed042daf221e",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
PIN = "base.json"  # the file in which a model keeps its base's `Pin`
_CONFIG, _WEIGHTS, _SHARDS = "config.json", "model.safetensors", "model.safetensors.index.json"
_TOKENIZERS = ("tokenizer.json", "vocab.txt")
_TOKENIZER_CONFIG, _CHAT_TEMPLATE = "tokenizer_config.json", "chat_template.jinja"
_WITHOUT = {
    _CONFIG: "Check the name: it must be a model that the transformers library saved.",
    _WEIGHTS: "Weights in a .bin file are a pickle, which can run code, so they are not read. "
    "Give a revision that has safetensors (often NAME@refs/pr/N), or a folder that the model's "
    "`save_pretrained` wrote.",
    "tokenizer.json": "Give a folder that holds the model, and write the file there with "
    "`transformers.AutoTokenizer.from_pretrained(NAME).save_pretrained(FOLDER)`.",
}
_copies: dict[str, list[Path]] = {}  # by `Pin.label`, the latest first


def offer_copy(folder: Path) -> None:
    """From now on, the pin whose `label` is this folder's name is read from it, not fetched."""
    others = (copy for copy in _copies.get(folder.name, ()) if copy != folder)
    _copies[folder.name] = [folder, *others]


def fetch(repository: str, revision: str, *choices: str) -> Path | None:
    """The cached copy of the first of these files that the repository has, if it has any.

    The hub is asked where a branch stands, and about a commit only what the cache does not know.
    A failure is an error, never None.
    """
    revision = urllib.parse.unquote(revision)
    try:
        if re.fullmatch("[0-9a-f]{40}", revision):
            known = {
                name: huggingface_hub.try_to_load_from_cache(repository, name, revision=revision)
                for name in choices
            }
            if cached := [path for path in known.values() if isinstance(path, str)]:
                return Path(cached[0])
            choices = tuple(name for name in choices if known[name] is None)
        return next(filter(None, (_download(repository, revision, name) for name in choices)), None)
    except Exception as error:  # the hub's errors and its HTTP client's share no base
        raise UsageError(
            f"Cannot fetch {choices[0]} of {repository} from the Hugging Face hub: "
            + _cause(error, repository, revision)
        ) from error


def _download(repository: str, revision: str, name: str) -> Path | None:
    try:
        return Path(huggingface_hub.hf_hub_download(repository, name, revision=revision))
    except hub_errors.LocalEntryNotFoundError as error:
        # A mirror answers a bare 404, which the client reports as a failed connection.
        cause = error.__cause__
        if not (isinstance(cause, hub_errors.HfHubHTTPError) and cause.response.status_code == 404):
            raise
    except hub_errors.EntryNotFoundError:
        pass
    return None


def _cause(error: Exception, repository: str, revision: str) -> str:
    match error:
        case hub_errors.GatedRepoError():
            return (
                f"the model is gated.\nAsk for access at https://huggingface.co/{repository}, "
                "then run `hf auth login`."
            )
        case hub_errors.RepositoryNotFoundError():
            return (
                "there is no such model, or it is private.\nCheck the name, run `hf auth login`, "
                "or give a folder that holds the model."
            )
        case hub_errors.RevisionNotFoundError():
            return f"it has no revision {revision}.\nGive a branch, a tag, a commit or refs/pr/N."
    return (
        f"{first_line(error.__cause__ or error)}\n"
        "Check the name and the connection, or give a folder that holds the model. For a machine "
        "with no network, run `stx export MODEL FOLDER --with-bases` on one that has it."
    )


@dataclasses.dataclass(frozen=True)
class Pin:
    """What a run stores in place of frozen weights."""

    name: str  # a hub name, or a folder's absolute path
    revision: str | None  # the hub's commit; None for a folder
    sha256: str  # of the weights

    @property
    def label(self) -> str:
        """A folder's name that only this pin has."""
        name = re.sub(r"[^A-Za-z0-9-]+", "-", self.name.rpartition("/")[2])[:48]
        return f"{name}-{hashlib.sha256(self.to_bytes()).hexdigest()[:12]}"

    def to_bytes(self) -> bytes:
        return storage.json_bytes(dataclasses.asdict(self))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Pin":
        return cls(**json.loads(content))


class Pretrained:
    """`name` is a folder, a hub name, or `name@revision`. Files are fetched when first read."""

    def __init__(self, name: str) -> None:
        folder = Path(name).expanduser()
        self.revision: str | None
        self._folder: Path | None = None
        if name and folder.is_dir():
            self._folder = folder.resolve()
            self.name, self.revision = str(self._folder), None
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
        copy = next(filter(Path.is_dir, _copies.get(pin.label, ())), "")
        model = cls(str(copy) or (f"{pin.name}@{pin.revision}" if pin.revision else pin.name))
        if model.pin.sha256 != pin.sha256:
            raise UsageError(
                f"The weights of {model.name} are not those that this run was made with: their "
                f"SHA-256 is {model.pin.sha256[:12]}, not {pin.sha256[:12]}. Put those back."
            )
        if copy:  # what is built on it names the original, since a copy may move
            model.name, model.revision, model.pin = pin.name, pin.revision, pin
        return model

    @property
    def location(self) -> str:
        """Its name, or the folder of the copy that is read in its place."""
        return str(self._folder or self.name)

    def weight_files(self) -> dict[str, Path]:
        """By their names, with the index of any shards."""
        first = self._file(_WEIGHTS, _SHARDS)
        return {path.name: path for path in (first, *self._weight_files)}

    def needed_files(self, chats: bool) -> dict[str, Path]:
        """All that is ever read of it, by name. Only a model that `chats` needs a template."""
        tokenizer = self._file(*_TOKENIZERS)
        paths: list[Path | None] = [self._file(_CONFIG), tokenizer]
        if chats or tokenizer.suffix == ".txt":
            paths.append(self._find(_TOKENIZER_CONFIG))
        if chats and self.tokenizer_config.get("chat_template") is None:
            paths.append(self._find(_CHAT_TEMPLATE))
        return {path.name: path for path in paths if path} | self.weight_files()

    @functools.cached_property
    def pin(self) -> Pin:
        digest = hashlib.sha256()
        for path in self._weight_files:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return Pin(self.name, self.revision, digest.hexdigest())

    @property
    def float32_bytes(self) -> int:
        """Of the weights once they are loaded."""
        count = 0
        for path in self._weight_files:
            with self._reading(path), safetensors.safe_open(path, "numpy") as file:
                count += sum(np.prod(file.get_slice(k).get_shape()) for k in file.keys())  # noqa: SIM118
        return 4 * int(count)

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
        path = self._file(*_TOKENIZERS)
        lowercase = path.suffix == ".txt" and bool(self.tokenizer_config.get("do_lower_case", True))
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

    @functools.cached_property
    def tokenizer_config(self) -> dict[str, Any]:
        path = self._find(_TOKENIZER_CONFIG)
        return self._json(path) if path else {}

    def chat_template(self) -> str | None:
        template = self.tokenizer_config.get("chat_template")
        if isinstance(template, list):
            return next((t["template"] for t in template if t["name"] == "default"), None)
        if template is None and (path := self._find(_CHAT_TEMPLATE)):
            with self._reading(path):
                return path.read_text("utf-8")
        return template

    @functools.cached_property
    def _weight_files(self) -> list[Path]:
        path = self._file(_WEIGHTS, _SHARDS)
        if path.name == _WEIGHTS:
            return [path]
        with self._reading(path):
            shards = sorted(set(storage.read_json(path)["weight_map"].values()))
        return [self._file(shard) for shard in shards]

    def _find(self, *choices: str) -> Path | None:
        if self._folder:
            return next(filter(Path.is_file, (self._folder / name for name in choices)), None)
        return fetch(self.name, str(self.revision), *choices)

    def _file(self, *choices: str) -> Path:
        """The first of `choices` that the model has."""
        if path := self._find(*choices):
            return path
        remedy = _WITHOUT.get(choices[0], "Its copy is incomplete.")
        raise UsageError(f"The model {self.name} has no {choices[0]}.\n{remedy}")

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
