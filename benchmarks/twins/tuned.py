"""The best twin that we can make: compiled, with our batches, precision, sampling and cache."""

import functools

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor
from torch.nn import functional

from stx_jax.contracts import IMPOSSIBLE
from stx_jax.style.word_ids import END, SPECIAL_COUNT, START

from twins import onednn
from twins.network import Heads, Network, norm
from twins.plain import Sentences, padded

Cache = Float[Tensor, "layers 2 tokens hypotheses heads depth"]


def _fused_attention(queries: Heads, keys: Heads, values: Heads, visible: Tensor) -> Heads:
    return functional.scaled_dot_product_attention(queries, keys, values, visible)


class Tuned:
    def __init__(self, network: Network, half: bool) -> None:
        self.network, self.device = network, network.embedding.device
        if self.device.type != "cpu":  # on a CPU, the compiled matmuls are faster at these lengths
            network.attention = _fused_attention
        elif torch.backends.mkldnn.is_available():
            network.linear = onednn.linear
        self.precision = functools.partial(
            torch.autocast, self.device.type, torch.bfloat16, enabled=half
        )
        self.optimizer = torch.optim.Adam(network.parameters(), 1e-3, (0.9, 0.98), fused=True)
        self._loss = torch.compile(self.loss, dynamic=False)
        self._encode = torch.compile(network.encode, dynamic=True)
        self._step = torch.compile(self.step, dynamic=True)

    def loss(self, tokens: Int[Tensor, "rows length"], styles: Tensor) -> Tensor:
        state, style_loss = self.network.reconstruct(tokens, styles)
        return self.network.cross_entropy(state, tokens) + style_loss

    def train(self, tokens: Int[np.ndarray, "rows length"], styles: np.ndarray) -> Tensor:
        self.network.train()
        with self.precision():
            loss = self._loss(*(torch.tensor(x).long().to(self.device) for x in (tokens, styles)))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def step(
        self, last: Int[Tensor, " hypotheses"], place: Tensor, recalled: list[Tensor], cache: Cache
    ) -> tuple[Float[Tensor, "hypotheses vocab"], Tensor, Tensor]:
        """Logits, their normalisers, and this token's keys and values."""
        network, added = self.network, []
        state = network.embed(last[:, None], place)
        seen: Bool[Tensor, "tokens 1 1"] = (
            torch.arange(cache.shape[2], device=last.device)[:, None, None] > 1
        )

        def attend(past: Tensor, *new: Heads) -> Heads:
            query, key, value = (part[:, :, 0] for part in new)
            added.append(torch.stack([key, value]))
            query = query * query.shape[-1] ** -0.5
            logits = torch.where(seen, (past[0] * query).sum(dim=-1), IMPOSSIBLE)
            weights = torch.cat([logits, (key * query).sum(dim=-1)[None]]).softmax(dim=0)[..., None]
            return ((weights[:-1] * past[1]).sum(dim=0) + weights[-1] * value)[:, :, None]

        for layer, block in enumerate(network.decoder):
            cached = functools.partial(attend, cache[layer])
            state = block(state, network.linear, cached, recalled[layer])
        logits = network.logits(norm(state[:, 0], network.decoder_scale)).float()
        return logits, logits.logsumexp(dim=-1, keepdim=True), torch.stack(added)

    def _empty_cache(self, recalled: list[Tensor]) -> Cache:
        """With two spare slots, since the compiler would specialise on lengths of 0 and 1."""
        config, (hypotheses, _, width) = self.network.config, recalled[0].shape
        shape = (config.layers, 2, 2, hypotheses, config.heads, width // config.heads)
        return recalled[0].new_zeros(shape)

    def stepwise_logits(
        self, tokens: Int[Tensor, "rows length"], styles: Tensor
    ) -> Float[Tensor, "rows length vocab"]:
        network, found = self.network.eval(), []
        recalled = network.recall(self._encode(tokens) + network.styles[styles])
        cache, fed = self._empty_cache(recalled), functional.pad(tokens, (1, -1), value=START)
        for last, place in zip(fed.T.contiguous(), network.places, strict=False):
            logits, _, added = self._step(last.clone(), place.clone(), recalled, cache)
            cache = torch.cat([cache, added[:, :, None]], dim=2)
            found.append(logits)
        return torch.stack(found, dim=1)

    @torch.no_grad()
    def search(
        self, sentences: Sentences, target: int, weight: float, beams: int, batch: int
    ) -> list[list[int]]:
        """In batches of like length, from which finished sentences drop out."""
        self.network.eval()
        order = sorted(range(len(sentences)), key=lambda index: -len(sentences[index]))
        found: dict[int, list[int]] = {}
        for start in range(0, len(order), batch):
            chosen = order[start : start + batch]
            with self.precision():
                best = self._search([sentences[i] for i in chosen], target, weight, beams)
            found |= zip(chosen, best, strict=True)
        return [found[index] for index in range(len(sentences))]

    def _search(self, batch: Sentences, target: int, weight: float, beams: int) -> list[list[int]]:
        network, rows, longest = self.network, len(batch), len(batch[0])
        z = self._encode(padded(batch, longest, self.device)) + weight * network.styles[target]
        recalled = network.recall(z)
        cache, ended = self._empty_cache(recalled), []
        tokens = torch.full((rows, 1), START, device=self.device)
        scores = torch.zeros(rows, 1, device=self.device)  # the first step needs only one beam
        for position in range(longest):
            last, place = tokens[:, -1].clone(), network.places[position].clone()
            logits, totals, added = self._step(last, place, recalled, cache)
            logits, scores = logits.view(*scores.shape, -1), scores - totals.view_as(scores)
            if (going := sum(len(s) > position + 1 for s in batch)) < rows:
                winners = (scores[going:] + logits[going:, :, END]).argmax(dim=1)
                winners += scores.shape[1] * torch.arange(going, rows, device=self.device)
                ended.append(tokens[winners, 1:])
            if not (rows := going):
                break
            scores, parents, chosen = _extend(scores[:rows], logits[:rows], beams)
            tokens = torch.cat([tokens[parents], chosen[:, None]], dim=1)
            cache = torch.cat([cache, added[:, :, None]], dim=2)
            if beams > 1 or len(parents) < cache.shape[3]:
                cache, recalled = cache.index_select(3, parents), [r[parents] for r in recalled]
        return [[*row, END] for part in reversed(ended) for row in part.tolist()]


def _extend(
    scores: Float[Tensor, "rows old"], logits: Float[Tensor, "rows old vocab"], beams: int
) -> tuple[Tensor, Tensor, Tensor]:
    """New scores, and flat parents and tokens. Each beam's best few hold the best of all."""
    (rows, old), words = scores.shape, logits[..., SPECIAL_COUNT:]
    gains, tokens = words.topk(beams) if beams > 1 else words.max(dim=-1, keepdim=True)
    scores, best = (scores[..., None] + gains).flatten(1).topk(beams)
    parents = best // beams + old * torch.arange(rows, device=best.device)[:, None]
    return scores, parents.flatten(), tokens.flatten(1).gather(1, best).flatten() + SPECIAL_COUNT
