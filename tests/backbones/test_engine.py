import json
from types import SimpleNamespace

import jax
import numpy as np
import pytest

from stx_jax.backbones import transformer
from stx_jax.backbones.base import Base
from stx_jax.backbones.config import TransformerConfig
from stx_jax.backbones.engine import BRANCHING, Engine, Plan, Task, _for_device
from stx_jax.backbones.hub import Pretrained
from stx_jax.backbones.loading import Unread, load_config, load_weights
from stx_jax.backbones.packing import pack
from stx_jax.backbones.shortlist import Shortlist
from stx_jax.decoding.drafted import Search
from stx_jax.errors import UsageError
from tests.backbones.tiny import save_tiny
from tests.bases import write_base
from tests.support import quick_jit

LLAMA_3 = {"rope_type": "llama3", "rope_theta": 100.0, "factor": 8.0, "low_freq_factor": 1.0}
LLAMA_3 |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 32}
PAIRS = [
    ("The soup was bland. " * 5, "The soup was fresh, and our waiter was kind. " * 3),
    ("I hated the tea.", "I loved it."),
]


def packed_logits(base, weights, sources, targets):
    """Of each pair, from one row that holds them all."""

    def run(weights, source, target):
        read = transformer.read(base.config, weights, source)[1]
        context = transformer.Context(read, target.mask(source))
        states = transformer.decode(base.config, weights, target, [context])
        return transformer.logits(base.config, weights["output"], states)[0]

    source, target = (
        pack(side, [range(len(side))], sum(map(len, side)) + 3) for side in (sources, targets)
    )
    logits = np.asarray(quick_jit(run)(weights, source, target))
    return [logits[target.segments[0] == number] for number in range(len(targets))]


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind", ["bart", "t5", "flan", "facebook/bart-base", "google/flan-t5-small"]
)
def test_logits_are_pytorchs(kind, tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    name = kind if "/" in kind else write_base(tmp_path, kind, layers=2)
    base = Base(Pretrained(name))
    theirs = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, revision=base.files.revision)
    sources, targets = (base.encode(side) for side in zip(*PAIRS, strict=True))
    sources, targets = list(map(base.as_source, sources)), [(*base.prompt, *t) for t in targets]
    ours = packed_logits(base, base.weights(), sources, targets)
    for source, target, logits in zip(sources, targets, ours, strict=True):
        with torch.inference_mode():
            wanted = theirs.eval()(torch.tensor([source]), decoder_input_ids=torch.tensor([target]))
        np.testing.assert_allclose(logits, wanted.logits[0], atol=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("LlamaForCausalLM", {"rope_parameters": LLAMA_3}),
        ("Qwen2ForCausalLM", {}),
        ("Qwen3ForCausalLM", {"head_dim": 12}),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", {}),
    ],
)
def test_a_decoder_alone_gives_pytorchs_logits(kind, settings, tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    if "/" not in kind:
        save_tiny(tmp_path, kind, list("abcdefghij"), num_key_value_heads=1, **settings)
    files = Pretrained(kind if "/" in kind else str(tmp_path))
    theirs = transformers.AutoModelForCausalLM.from_pretrained(
        files.name, revision=files.revision, dtype=torch.float32
    )
    sources, targets = [[6, 9, 7, 8] * 5, [10, 6]], [[11, 12, 6], [7, 13, 14, 15, 8]]
    base = SimpleNamespace(config=load_config(files, ""))
    ours = packed_logits(base, load_weights(files), sources, targets)
    for source, target, logits in zip(sources, targets, ours, strict=True):
        with torch.inference_mode():
            wanted = theirs.eval()(torch.tensor([source + target])).logits[0, len(source) :]
        np.testing.assert_allclose(logits, wanted, atol=2e-3)


class Ending(Unread):
    """A random base that ends a little sooner."""

    def load(self):
        weights = super().load()
        weights["output"]["bias"][self.files.config["eos_token_id"]] += 1
        return weights


@pytest.mark.parametrize("kind", ["bart", "llama", pytest.param("flan", marks=pytest.mark.slow)])
def test_the_cached_tree_gives_the_scores_of_whole_sentences(kind, tmp_path):
    """With more sentences than rows, and so many branches that slots are reused."""
    base = Base(Pretrained(write_base(tmp_path, kind, layers=2)))
    weights = Ending(base.files).load()
    drafts = base.encode([f"The soup {'was very ' * n}bad." for n in range(6)])
    preamble = (5, 6, 7) * (kind == "llama")
    tasks = [
        Task(base.as_source(ids), Search(base.prompt, (*ids, base.end), 14, (4, 4)), 0, preamble)
        for ids in drafts
    ]
    Engine(base.config, Ending(base.files), Plan(((2, 5),), 3)).generate(tasks)
    assert max(len(task.search.choices) for task in tasks) > 44  # the slots of a row
    asked = [(task, max(task.search.choices, key=lambda p: (len(p), p))) for task in tasks]
    whole = packed_logits(
        base, weights, [preamble + t.source for t, _ in asked], [p for _, p in asked]
    )
    for (task, prefix), logits in zip(asked, whole, strict=True):
        for end, wanted in enumerate(np.asarray(jax.nn.log_softmax(logits)), 1):
            tokens, scores = zip(*task.search.choices[prefix[:end]], strict=True)
            assert list(tokens) == np.argsort(-wanted)[:3].tolist()
            np.testing.assert_allclose(scores, wanted[list(tokens)], atol=1e-3)


@pytest.mark.parametrize(("memory", "lanes"), [(None, 24), (1e8, 24), (4e9, 94), (80e9, 256)])
def test_a_larger_device_takes_more_lanes(memory, lanes, monkeypatch):
    device = SimpleNamespace(memory_stats=lambda: memory and {"bytes_limit": memory})
    monkeypatch.setattr(jax, "local_devices", lambda: [device])
    bart = TransformerConfig(768, 3072, 12, 6, 6)
    assert _for_device(BRANCHING, bart).passes[0][0] == lanes


def first_choices(base, shortlist=None, costs=None):
    (ids,) = base.encode(["The soup was bland."])
    task = Task(base.as_source(ids), Search(base.prompt, (*ids, base.end), 6), costs=costs or {})
    top_k = 4 if shortlist else base.tokenizer.get_vocab_size()
    Engine(base.config, Ending(base.files), Plan(((1, 2),), top_k), shortlist).generate([task])
    return dict(task.search.choices[base.prompt])


@pytest.mark.parametrize(("engine", "tolerance"), [("jax", 1e-3), ("auto", 0.1)])
def test_a_shortlist_keeps_its_tokens_at_their_costs(engine, tolerance, tmp_path, monkeypatch):
    base = Base(Pretrained(write_base(tmp_path)))
    whole = first_choices(base)
    monkeypatch.setenv("STX_ENGINE", engine)
    found = first_choices(base, Shortlist([base.end, 10, 11], [0, 2, 2]), {11: 0.5, 20: 1.0})
    costs = {base.end: 0, 10: 2, 11: 0.5, 20: 1}
    wanted = jax.nn.log_softmax(np.array([whole[token] - cost for token, cost in costs.items()]))
    np.testing.assert_allclose([found[token] for token in costs], wanted, atol=tolerance)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "mamba"}, "must be BART, T5 or of the Llama family"),
        ({"model_type": "bert"}, "must be BART, T5 or of the Llama family"),
        ({"decoder_layers": 2}, "not the whole model"),
        ({"activation_function": "mish"}, "activation 'mish'"),
    ],
)
def test_an_unfit_base_is_refused(tmp_path, change, cause):
    file = tmp_path / "config.json"
    name = write_base(tmp_path)
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(UsageError, match=cause):
        Base(Pretrained(name)).weights()
