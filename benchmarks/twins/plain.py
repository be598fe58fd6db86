"""The twin that works as this field's published code does: eager, float32, and with no cache."""

from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn import functional

from stx_jax.contracts import IMPOSSIBLE
from stx_jax.style.word_ids import END, PAD, SPECIAL_COUNT, START

from twins.network import Network

BATCH, LENGTH = 128, 16
Sentences = Sequence[list[int]]  # tokens, each list ending in END


def padded(sentences: Sentences, length: int, device: torch.device) -> Int[Tensor, "rows length"]:
    return torch.tensor([s + [PAD] * (length - len(s)) for s in sentences], device=device)


class Plain:
    def __init__(self, network: Network) -> None:
        self.network, self.device = network, network.embedding.device
        self.optimizer = torch.optim.Adam(network.parameters(), 1e-3, betas=(0.9, 0.98))

    def train(self, tokens: Int[np.ndarray, "rows length"], styles: np.ndarray) -> float:
        network = self.network.train()
        rows, labels = (torch.tensor(x, device=self.device).long() for x in (tokens, styles))
        rows = functional.pad(rows, (0, LENGTH - rows.shape[1]))
        state, style_loss = network.reconstruct(rows, labels)
        loss = network.cross_entropy(state, rows) + style_loss
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()

    def _memory(self, sentences: Sentences, target: int, weight: float) -> Tensor:
        z = self.network.eval().encode(padded(sentences, LENGTH, self.device))
        return z + weight * self.network.styles[target]

    def _next(self, fed: Tensor, memory: Tensor) -> Float[Tensor, "rows vocab"]:
        logits = self.network.logits(self.network.states(fed, memory)[:, -1])
        log_p = torch.log_softmax(logits, dim=-1)
        log_p[:, :SPECIAL_COUNT] = IMPOSSIBLE
        return log_p

    @torch.no_grad()
    def greedy(self, sentences: Sentences, target: int, weight: float) -> list[list[int]]:
        """Like every racer, it writes as many tokens as each source has."""
        found = []
        for start in range(0, len(sentences), BATCH):
            batch = sentences[start : start + BATCH]
            memory = self._memory(batch, target, weight)
            fed = torch.full((len(batch), 1), START, device=self.device)
            for _ in range(max(map(len, batch))):
                fed = torch.cat([fed, self._next(fed, memory).argmax(dim=-1, keepdim=True)], dim=1)
            found += [[*row[1 : len(s)], END] for row, s in zip(fed.tolist(), batch, strict=True)]
        return found

    @torch.no_grad()
    def beam(
        self, sentences: Sentences, target: int, weight: float, beams: int, together: bool = False
    ) -> list[list[int]]:
        """One sentence at a time. As in Kim and Sohn's code, each hypothesis has its own call."""
        found = []
        for sentence in sentences:
            memory = self._memory([sentence], target, weight)
            fed = torch.full((1, 1), START, device=self.device)
            scores = torch.zeros(1, device=self.device)
            for _ in range(len(sentence) - 1):
                calls = [fed] if together else fed[:, None]
                totals = scores[:, None] + torch.cat([self._next(rows, memory) for rows in calls])
                scores, best = totals.flatten().topk(beams)
                vocab = totals.shape[1]
                fed = torch.cat([fed[best // vocab], best[:, None] % vocab], dim=1)
            state = self.network.states(fed, memory)[:, -1]
            scores += torch.log_softmax(self.network.logits(state), dim=-1)[:, END]
            found.append([*fed[scores.argmax(), 1:].tolist(), END])
        return found
