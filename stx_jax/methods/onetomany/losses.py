"""Lin et al.'s five losses and their min-max objective. Arrays lead with (style, row)."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from stx_jax.contracts import Batch, Metrics, Params, SharingLoss
from stx_jax.methods.onetomany.modules import Sequences, StyleCode
from stx_jax.methods.onetomany.network import Network, for_each_style, of_style
from stx_jax.nn.adain import adain
from stx_jax.nn.losses import token_log_likelihood
from stx_jax.nn.masked import after_start, among, sentence_mean, token_mean
from stx_jax.style.word_ids import PAD

Scalar = Float[Array, ""]
Logits = Float[Array, "styles rows"]
_RETRIEVAL_POOL = 4


def reconstruction_loss(
    log_likelihood: Float[Array, "*rows length"], target: Int[Array, "*rows length"]
) -> Scalar:
    """Equation 2, per token. Of a sentence that was transferred and brought back, equation 4."""
    return -token_mean(log_likelihood, target != PAD)


def bridge_loss(bridged: Sequences, lower: Sequences, real: Bool[Array, "*rows length"]) -> Scalar:
    """Equation 5, as a mean over tokens and features."""
    return token_mean(jnp.mean((bridged - lower).astype(jnp.float32) ** 2, axis=-1), real)


def classification_loss(logits: Float[Array, "styles rows styles"]) -> Scalar:
    """Cross-entropy of telling each style code's style."""
    styles = jnp.broadcast_to(jnp.arange(len(logits))[:, None], logits.shape[:2])
    return -token_log_likelihood(logits, styles).mean()


def naming_loss(named: Float[Array, "styles rows vocab"], batch: Batch) -> Scalar:
    """A code must name the hidden tokens that its own sentence has.

    Without this, on a small corpus, codes collapse before the decoder learns to read them.
    """
    target = batch["target"]
    hidden = ~among(target, batch["source"]) & (target != PAD)
    wanted = hidden & among(target, batch.get("example", target))
    return -token_mean(jnp.take_along_axis(named, target, axis=-1), wanted)


def discriminator_loss(real: Logits, transferred: Logits) -> Scalar:
    """Minus equation 6, which the discriminators maximise."""
    return jax.nn.softplus(-real).mean() + jax.nn.softplus(transferred).mean()


def adversarial_loss(transferred: Logits) -> Scalar:
    """The generator's side of equation 6, in Goodfellow's form that does not saturate."""
    return jax.nn.softplus(-transferred).mean()


class Streams(NamedTuple):
    """What both players need. All after `z` hold only the rows that are transferred."""

    codes: StyleCode
    z: Sequences
    lower: Sequences
    source_codes: StyleCode
    transferred: Sequences  # filed under the target style, as is `arrived`
    arrived: Int[Array, "styles rows length"]
    shift: Int[Array, ""]  # style i went to style i + shift


class Objective:
    def __init__(self, network: Network) -> None:
        self.network, self.config = network, network.config
        self.generator = SharingLoss(self._generator)

    def _generator(
        self, params: Params, batch: Batch, key: PRNGKeyArray
    ) -> tuple[Scalar, tuple[Metrics, Batch]]:
        """Equation 7, for the encoders, the decoders, the bridges and the classifier."""
        network, config, weights = self.network, self.config, params["generator"]
        streams = self._streams(weights, batch, key)
        likelihood = for_each_style(
            network.log_likelihood, weights, streams.z, batch["source"], batch["target"]
        )
        back_translation, bridge = self._there_and_back(weights, streams, self._transferred(batch))
        style_logits: Any = network.classifier.apply(
            of_style(weights["classifier"], 0), jnp.concatenate(streams.codes, axis=-1)
        )
        named = for_each_style(network.named_tokens, weights, streams.codes)
        judged = self._discriminate(params, streams.transferred, streams.arrived)
        terms = {
            "reconstruction": reconstruction_loss(likelihood, batch["target"]),
            "back_translation": back_translation,
            "bridge": bridge,
            "classification": classification_loss(style_logits),
            "adversarial": adversarial_loss(judged),
            "naming": naming_loss(named, batch),
        }
        # A term of weight 0 is left out, so that the compiler drops its work.
        terms = {name: term for name, term in terms.items() if getattr(config, f"{name}_weight")}
        weighted = (getattr(config, f"{name}_weight") * term for name, term in terms.items())
        return sum(weighted, jnp.zeros(())), (terms, {"streams": streams})

    def discriminator(
        self, params: Params, batch: Batch, key: PRNGKeyArray
    ) -> tuple[Scalar, Metrics]:
        streams = batch.get("streams") or self._streams(params["generator"], batch, key)
        real = self._discriminate(params, *self._transferred((streams.z, batch["source"])))
        transferred = self._discriminate(params, streams.transferred, streams.arrived)
        return discriminator_loss(real, transferred), {}

    def _discriminate(self, params: Params, z: Sequences, tokens: Array) -> Logits:
        apply = self.network.discriminator.apply
        return for_each_style(apply, params["discriminator"], z, tokens != PAD)

    def _transferred(self, tree: Any) -> Any:
        return jax.tree.map(lambda leaf: leaf[:, :: self.config.transfer_every], tree)

    def _streams(self, params: Params, batch: Batch, key: PRNGKeyArray) -> Streams:
        network, config, source = self.network, self.config, batch["source"]
        shift_key, swap_key, noise_key, retrieval_key = jax.random.split(key, 4)
        lower = for_each_style(network.lower_content, params, source)
        content = for_each_style(network.upper_content, params, lower, source)
        codes = for_each_style(network.style_code, params, batch.get("example", batch["target"]))

        # A neighbour's code has words that do not fit, which the decoder must learn to pass over.
        swapped = jax.random.bernoulli(swap_key, config.swap, (*source.shape[:2], 1))
        used = jax.tree.map(lambda code: jnp.where(swapped, jnp.roll(code, 1, 1), code), codes)
        if config.mean_codes:  # the mean code asks for no word, so the decoder writes what fits
            mean_key = jax.random.fold_in(key, 4)
            plain = jax.random.bernoulli(mean_key, config.mean_codes, swapped.shape)
            used = jax.tree.map(lambda x: jnp.where(plain, x.mean(1, keepdims=True), x), used)
        if config.code_noise:
            noise = config.code_noise * jax.random.normal(noise_key, used.mean.shape)
            used = used._replace(mean=used.mean + noise)
        z = adain(content, source != PAD, *used)

        shift = jax.random.randint(shift_key, (), 1, network.styles)
        moved, arrived = (jnp.roll(x, shift, 0) for x in self._transferred((content, source)))
        target_codes = self._transferred(codes)
        if config.training_codes == "retrieved":
            queries = sentence_mean(moved, arrived != PAD)
            chosen = _retrieve(queries, sentence_mean(content, source != PAD), retrieval_key)
            target_codes = jax.tree.map(
                lambda code: jax.vmap(lambda c, i: c[i])(code, chosen), codes
            )
        transferred = adain(moved, arrived != PAD, *target_codes)
        lower, used = self._transferred((lower, used))
        return Streams(codes, z, lower, used, transferred, arrived, shift)

    def _there_and_back(
        self, params: Params, streams: Streams, batch: Batch
    ) -> tuple[Scalar, Scalar]:
        """Figure 3: through the target's decoder, the bridge and the target's upper encoder."""
        network, source, target = self.network, batch["source"], batch["target"]

        def cross(params: Params, z: Sequences, tokens: Array) -> tuple[Sequences, Sequences]:
            # Fed the source, so that the bridge's positions line up with the encoder's.
            decoded = network.decode(params, after_start(tokens), z, tokens)
            bridged: Any = network.bridge.apply(params["bridge"], decoded.second_last)
            return bridged, network.upper_content(params, bridged, tokens)

        crossed = for_each_style(cross, params, streams.transferred, streams.arrived)
        bridged, content = (jnp.roll(values, -streams.shift, 0) for values in crossed)
        z = adain(content, source != PAD, *streams.source_codes)
        likelihood = for_each_style(network.log_likelihood, params, z, source, target)
        return (
            reconstruction_loss(likelihood, target),
            bridge_loss(bridged, streams.lower, source != PAD),
        )


def _retrieve(
    queries: Float[Array, "styles few width"],
    sentences: Float[Array, "styles rows width"],
    key: PRNGKeyArray,
) -> Int[Array, "styles few"]:
    """Appendix E in training: one of the batch's target sentences nearest in content."""
    units = sentences / (jnp.linalg.norm(sentences, axis=-1, keepdims=True) + 1e-6)
    similarity = jax.lax.stop_gradient(jnp.einsum("sqw,srw->sqr", queries, units))
    _, nearest = jax.lax.top_k(similarity, min(_RETRIEVAL_POOL, sentences.shape[1]))
    pick = jax.random.randint(key, (*nearest.shape[:2], 1), 0, nearest.shape[-1])
    return jnp.take_along_axis(nearest, pick, axis=-1)[..., 0]
