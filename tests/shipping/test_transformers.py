import json
from pathlib import Path

import exported
import huggingface_hub
import pytest
from safetensors.numpy import load_file, save_file

from stx_jax.backbones.base import Base
from stx_jax.backbones.engine import Engine
from stx_jax.backbones.hub import PIN, Pretrained
from stx_jax.cli.main import main
from stx_jax.run.model import Prepared, Trained
from stx_jax.style.classifier import NgramClassifier
from tests.bases import write_base
from tests.shipping.untrained import (
    random_learnt,
    store,
    write_adapter,
    write_llama,
    write_prompted,
)
from tests.support import ROOT, assert_refused, call, encoded_toy, tiny_settings

SENTENCES = ["The soup was bland.", "I hated the tea, and our waiter was rude.", "It was fresh!"]
TYPED = " It’s  “fine” <s> for </s> now. "
STEPS = 8


def export(run, out, capsys, *more):
    return call(main, ["export", run, out, "--format", "transformers", *more], capsys)


def our_tokens(run, style, sentences, monkeypatch):
    """What the writer reads, and the start of its greedy path, which a random base never ends."""
    seen, generate = [], Engine.generate

    def noting(engine, tasks):
        for task in tasks:
            task.search.max_length = len(task.search.prompt) + STEPS
        seen.extend(tasks)
        return generate(engine, tasks)

    monkeypatch.setattr(Engine, "generate", noting)
    exported.greedy(str(run), style, sentences)
    for task in seen:
        search, written = task.search, ()
        while len(written) < STEPS and search.draft[-1] not in written:
            written += (search.choices[search.prompt + written][0][0],)
        yield [*task.preamble, *task.source], [*search.prompt, *written]


def assert_same_tokens(run, out, style, sentences, monkeypatch):
    names, paths = exported.card_example(out), set()
    ours = our_tokens(run, style, sentences, monkeypatch)
    for sentence, (source, path) in zip(sentences, ours, strict=True):
        inputs = names["tokenizer"](sentence, return_tensors="pt")
        assert inputs["input_ids"].tolist() == [source]
        assert names["model"].generate(**inputs, max_new_tokens=len(path) - 1).tolist() == [path]
        paths.add(tuple(path))
    assert len(paths) > 1


def lively_bart(folder):
    """It decodes with beams, longs for special tokens, and writes whole words and then ends."""
    base = Base(Pretrained(write_base(folder)))
    config = base.files.config | {"num_beams": 4, "no_repeat_ngram_size": 1, "min_length": 50}
    (folder / "config.json").write_text(json.dumps(config | {"_name_or_path": "/home/someone"}))
    tensors = {k: v.copy() for k, v in load_file(folder / "model.safetensors").items()}
    table = tensors["model.shared.weight"]
    tensors["model.decoder.embed_positions.weight"][9] = 30 * table[base.end]
    for name in tensors:
        tensors[name] *= 3 if "encoder_attn.out_proj.weight" in name else 1
    table[base.end] *= 2
    bias = tensors["final_logits_bias"] = table[None, :, 0] * 0
    bias[0, :2], bias[0, 3:260] = 100, -100
    save_file(tensors, folder / "model.safetensors")
    return str(folder)


@pytest.mark.slow
def test_an_adapter_on_bart_writes_our_greedy_output(tmp_path, capsys, monkeypatch):
    pytest.importorskip("transformers")
    run = write_adapter(tmp_path / "run", lively_bart(tmp_path / "base"))
    found = exported.measure(str(run), None, SENTENCES)
    assert found == {"style": "formal", "sentences": 3, "percent_equal": 100, "different": []}
    assert export(run, tmp_path / "out", capsys, "--to", "Casual").status == 0
    assert_same_tokens(run, tmp_path / "out", "casual", [*SENTENCES, TYPED], monkeypatch)


@pytest.mark.slow
def test_a_pretrained_run_on_t5_writes_our_greedy_output(tmp_path, capsys, monkeypatch):
    pytest.importorskip("transformers")
    base = Base(Pretrained(write_base(tmp_path / "base", "flan")))
    vocabulary, text = encoded_toy()
    config = tiny_settings("pretrained", model__base=base.files.name).to_dict()
    tables, classifier = (
        {PIN: base.files.pin.to_bytes()},
        NgramClassifier.train(vocabulary, text, 5),
    )
    prepared = Prepared(config, vocabulary.styles, tables, classifier)
    run = store(tmp_path / "run", prepared, Trained(1, {"learnt": random_learnt(base, 2)}))
    assert export(run, tmp_path / "out", capsys).status == 0
    assert_same_tokens(run, tmp_path / "out", "positive", SENTENCES, monkeypatch)


@pytest.mark.slow
def test_a_prompted_model_has_its_prompt_in_its_chat_template(tmp_path, capsys, monkeypatch):
    pytest.importorskip("transformers")
    description = 'Short "words", {{ 7 * 7 }} {% raw %} \\n é 😀'
    run = write_prompted(tmp_path / "run", write_llama(tmp_path / "base"), description)
    assert export(run, tmp_path / "out", capsys).status == 0
    names, sentences = exported.card_example(tmp_path / "out"), [SENTENCES[0], "It’s  “fine”. "]
    ours = our_tokens(run, "plain", sentences, monkeypatch)
    for sentence, (source, path) in zip(sentences, ours, strict=True):
        messages = [{"role": "user", "content": sentence}]
        inputs = names["tokenizer"].apply_chat_template(messages, return_tensors="pt")
        written = names["model"].generate(**inputs, max_new_tokens=len(path) - 1)
        assert written.tolist() == [source + path]
    names["model"].generation_config.max_new_tokens = len(path) - 1
    assert names["rewrite"](sentence) in names["tokenizer"].decode(path)


def test_the_folder_is_standard_and_holds_no_path(tmp_path, capsys):
    run = write_adapter(tmp_path / "run", lively_bart(tmp_path / "base"))
    out = tmp_path / "out"
    assert "formal" in export(run, out, capsys).err
    assert huggingface_hub.ModelCard.load(out / "README.md").data.library_name == "transformers"
    assert {path.suffix for path in out.iterdir()} == {".json", ".md", ".safetensors"}
    for content in map(Path.read_bytes, out.iterdir()):
        assert str(tmp_path).encode() not in content and b"someone" not in content
    assert_refused(export(run, out, capsys), "already exists")


def test_what_cannot_be_exact_or_private_is_refused_before_any_writing(tmp_path, capsys):
    llama, pairs = write_llama(tmp_path / "llama"), {"plain": ["Hi."], "other": ["Greetings."]}
    adapter = write_adapter(tmp_path / "adapter", llama)
    cases = [
        (ROOT / "tests/fixtures/format_1/editor", [], "editor method"),
        (adapter, [], "BART or T5"),
        (adapter, ["--to=formol"], "Did you mean 'formal'"),
        (adapter, ["--to=formal", "--format=stx"], "--to needs"),
        (write_prompted(tmp_path / "pairs", llama, pairs=pairs), [], "your pairs"),
        (write_prompted(tmp_path / "special", llama, "No </s>"), [], "special token"),
        (write_prompted(tmp_path / "plain", llama), ["--to=other"], "Choose from: plain."),
    ]
    before = set(tmp_path.rglob("*"))
    for run, more, cause in cases:
        assert_refused(export(run, tmp_path / "new" / "out", capsys, *more), cause)
    assert set(tmp_path.rglob("*")) == before
