"""A real model around a scripted writer and critic, which need no training."""

import dataclasses
import re
from typing import ClassVar

import numpy as np

import stx_jax
from stx_jax import plugins
from stx_jax.checks.facts import FactCheck
from stx_jax.checks.protocol import Review
from stx_jax.checks.review import Reviewer
from stx_jax.contracts import Dial

STYLES = ("casual", "formal")
WORDS = {  # from the gentlest to the strongest
    "thx": ("thanks", "thank you", "many thanks"),
    "u": ("you",) * 3,
    "gonna": ("going to",) * 3,
    "cool": ("good", "very good", "excellent"),
    "meh": ("middling",) * 3,
    "asap": ("by Friday",) * 3,
}


class Scripted(plugins.Writer, plugins.StyleScorer):
    rewords = True
    seen: ClassVar[list] = []

    def dial(self, tables):
        return Dial((0.0, 1.0, 2.0))

    def generate(self, params, tables, requests):
        self.seen.extend(requests)
        return [[plugins.Candidate(self.written(request), 0.0)] for request in requests]

    def written(self, request):
        words = WORDS | {"welcome": ("most welcome",) * 3}
        level = int(request.level)
        return re.sub(r"\w+", lambda m: words.get(m[0], [m[0]] * 3)[level], request.text)

    def logits(self, texts):
        found = (re.findall(r"\w+", text) for text in texts)
        return np.array([[8.0 * any(map(WORDS.get, w)), 3 + 2 * w.count("most")] for w in found])

    def judge(self, params):
        return plugins.Judge(self)


class Critic:
    def review(self, pairs):
        doubt = Review(0.31, ("awkward wording",))
        return [doubt if "middling" in pair.text else Review(0.92) for pair in pairs]


def scripted_model(folder, styles=STYLES):
    plugins.save_model(folder, "scripted", styles)
    model = stx_jax.load(folder)
    rewriter = model._rewriter
    rewriter.critic = Reviewer(styles, FactCheck(rewriter.guards.vocabulary, True), [Critic()])
    rewriter._plan = dataclasses.replace(rewriter._plan, has_critic=True)
    return model
