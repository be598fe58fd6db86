"""The bodies of requests and answers, which are also the OpenAPI schema."""

import dataclasses
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from stx_jax.rewriting.results import Result

_MAX_PHRASES = 1000


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Texts = Annotated[list[str | None], BeforeValidator(_listed)]
Phrases = Annotated[list[str], BeforeValidator(_listed), Field(max_length=_MAX_PHRASES)]
Two = Annotated[list[str], Field(min_length=2, max_length=2)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class TransferRequest(_Request):
    """The arguments of `Model.transfer`. A null is the default."""

    texts: Texts
    to: str
    source: str | None = Field(None, description="Guessed for each sentence if absent")
    strength: float | None = Field(None, description="From 0 to 1")
    n: int | None = Field(None, description="Distinct rewrites of each text, best first")
    seed: int | None = None
    keep: Phrases | None = None
    avoid: Phrases | None = None
    # Never a file's name, which would let a client read the server's files.
    glossary: Annotated[dict[str, str], Field(max_length=_MAX_PHRASES)] | None = None
    like: str | None = None
    weight: float | None = None
    min_confidence: float | None = None
    markup: Literal["markdown", "mdx", "html", "email", "none"] | None = None


class SplitRequest(_Request):
    text: str


class SentencesRequest(_Request):
    """The arguments of `Model.transfer_between`."""

    texts: Texts
    to: str
    before: str = Field("", description="The sentence before it in its message")
    after: str = ""
    source: str | None = None
    strength: float | None = None
    n: int = 1


class RowsRequest(_Request):
    rows: list[list[str]]


class PairsRequest(_Request):
    styles: Two
    pairs: list[Two] = Field(max_length=1000)


class ReviewRequest(_Request):
    sources: Texts
    rewrites: Texts
    to: str


class ClassifyRequest(_Request):
    texts: Texts


class Transferred(BaseModel):
    results: list[Result]


class Split(BaseModel):
    sentences: list[tuple[int, int]]


@dataclasses.dataclass(frozen=True)
class StyledResult(Result):
    source_style: str | None  # the likeliest, if the model can tell


class SentencesTransferred(BaseModel):
    results: list[StyledResult]


class Review(BaseModel):
    confidence: float | None
    flags: list[str]


class Reviewed(BaseModel):
    results: list[Review]


class Classification(BaseModel):
    source: str
    style: str | None
    probability: float
    probabilities: dict[str, float]


class Classified(BaseModel):
    results: list[Classification]


class Description(BaseModel):
    method: str
    styles: list[str]
    has_critic: bool
    limits: dict[str, float]


class Offered(BaseModel):
    name: str
    styles: list[str]
    purpose: str
    download_bytes: int


class Offers(BaseModel):
    models: list[Offered]
    limits: dict[str, float]


class Warmth(BaseModel):
    ready: bool


class Refusal(BaseModel):
    detail: str
