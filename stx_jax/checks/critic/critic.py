"""From a pair's signals to its confidence and flags."""

import functools
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from etils import epath
from jaxtyping import Float

from stx_jax.backbones.hub import Pretrained
from stx_jax.checks import soundness
from stx_jax.checks.critic.reading import Reader
from stx_jax.checks.critic.signals import Measured, SignalMeter
from stx_jax.checks.critic.store import Fitted, load_fitted
from stx_jax.checks.protocol import NO_STYLE, OFF_STYLE, Pair, Review
from stx_jax.errors import UsageError, option
from stx_jax.run.model import Prepared

_CHUNK_CHARACTERS = 6_000  # of pairs measured at a time, which bounds the memory
_DOUBT = 0.6  # a question whose chance is lower gets its flag
_UNCLEAR = (0.35, 0.55)  # confidences at which a guess is checked, since the search decides there


class Critic:
    """The base model loads when it is first needed, unless its `reader` is given."""

    def __init__(self, fitted: Fitted, prepared: Prepared, reader: Reader | None = None) -> None:
        self.fitted, self._prepared, self._reader = fitted, prepared, reader

    def review(self, pairs: Sequence[Pair]) -> list[Review]:
        """A pair's review does not depend on the other pairs."""
        obstacles = {pair: self.obstacle(pair) for pair in pairs}
        reviews = {pair: Review(0.0, (flag,)) for pair, flag in obstacles.items() if flag}
        if readable := [pair for pair, flag in obstacles.items() if not flag]:
            signals = self.signals(readable, self._is_clear)
            answers = soundness.answers(self.fitted.coefficients, signals)
            for row, pair in enumerate(readable):
                measured = {name: values[row] for name, values in signals.items()}
                reviews[pair] = _review(measured, answers[row])
        return [reviews[pair] for pair in pairs]

    def obstacle(self, pair: Pair) -> str | None:
        """Why a pair cannot be measured, as a flag."""
        if not all(self._meter.reader.fits(text) for text in pair[:2]):
            return "too long to judge"
        if not all(self._prepared.vocabulary.form.words(text) for text in pair[:2]):
            return "empty"
        return None

    def signals(
        self, pairs: Sequence[Pair], is_clear: Callable[[Measured], bool] = lambda _: False
    ) -> soundness.Signals:
        sizes = np.cumsum([len(pair.source) + len(pair.text) for pair in pairs])
        starts = np.unique(sizes // _CHUNK_CHARACTERS, return_index=True)[1].tolist()
        chunks = map(slice, starts, [*starts[1:], None])
        rows = [row for chunk in chunks for row in self._meter.measure(pairs[chunk], is_clear)]
        return soundness.by_name(rows)

    def _is_clear(self, guessed: Measured) -> bool:
        confidence = soundness.answers(
            self.fitted.coefficients, soundness.by_name([guessed])
        ).prod()
        return not _UNCLEAR[0] < confidence < _UNCLEAR[1]

    @functools.cached_property
    def _meter(self) -> SignalMeter:
        vocabulary = self._prepared.vocabulary
        try:
            reader = self._reader or Reader(Pretrained.from_pin(self.fitted.base), vocabulary.form)
        except UsageError as error:
            raise UsageError(
                f"{error.message} The critic needs it; {option('config.rewrite.reviews', 0)} "
                "rewrites without one."
            ) from error
        return SignalMeter(
            reader, self.fitted.scale, self.fitted.head, vocabulary, self._prepared.scorer
        )


def load_critic(folder: epath.Path, prepared: Prepared) -> Critic | None:
    fitted = load_fitted(folder)
    return Critic(fitted, prepared) if fitted else None


def _review(signals: Mapping[str, float], answers: Float[np.ndarray, " questions"]) -> Review:
    confidence = float(answers.prod())
    # A rewrite that is more likely unsound than sound always has a reason given.
    grammar, meaning, style = (answers < _DOUBT) | ((answers == answers.min()) & (confidence < 0.5))
    is_mixed = signals["in_target"] > 0 and signals["in_other"] > 0
    flags = {
        "unchanged": signals["unchanged"],
        NO_STYLE: confidence < 0.5 and signals["source_in_other"] < 0,
        "awkward wording": grammar,
        "a name or number changed": signals["facts"],
        "meaning changed": meaning and not signals["facts"],
        "partly in another style" if is_mixed else OFF_STYLE: style,
    }
    return Review(round(confidence, 4), tuple(flag for flag, holds in flags.items() if holds))
