"""Whatever is lost of a run, what follows is right, or a refusal that names it."""

import dataclasses
import random
import shutil

import numpy as np
import pytest
from etils import epath

import stx_jax
from stx_jax.api.sharing import export
from stx_jax.cli.main import main, train
from stx_jax.run.checkpoints import Checkpoints
from stx_jax.run.directory import RunDirectory
from stx_jax.run.model import load_prepared, save_prepared
from tests.run.damage import HARMS, harm, largest_file, released_run
from tests.support import assert_refused, assert_same_weights, call, contents, tiny_arguments

LINES = ["the soup was terrible .", "the waiter was rude ."]


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained("editor"), tmp_path / "run")


def resume(run, capsys, *more):
    return call(train, tiny_arguments("editor", run, *more), capsys)


def precious(run):
    """Logs grow, and the rest must stay."""
    return {path: data for path, data in contents(run).items() if "logs" not in path.parts}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("part", ["run.json", "model", "encoded", "logs", "checkpoints/400"])
def test_one_harmed_file_and_then_loading_rewriting_and_resuming(
    trained, model_of, run, capsys, part, seed
):
    chance = random.Random(f"{part}{seed}")
    file = chance.choice(sorted(path for path in contents(run) if path.is_relative_to(run / part)))
    others = [data for path, data in precious(run).items() if path != file]
    harm(file, chance.choice(list(HARMS)), chance.random())

    try:
        rewrites = stx_jax.load(run).transfer(LINES, to="positive")
    except stx_jax.UsageError as refusal:
        assert file.name in str(refusal)
    else:
        assert rewrites == model_of("editor").transfer(LINES, to="positive")
    ran = resume(run, capsys)
    if ran.status:
        assert_refused(ran, file.name)
    else:
        assert_same_weights(trained("editor"), run)
    assert set(others) <= set(precious(run).values())


@pytest.mark.parametrize("how", HARMS)
def test_any_harm_to_a_file_that_training_needs_is_refused_by_name(run, capsys, how):
    chance, whole = random.Random(how), precious(run)
    for file in sorted(whole):
        is_made_again = (file.name, how) == ("weights.npz", "removed")
        if "checkpoints" in file.parts or file.name == ".lock" or is_made_again:
            continue
        harm(file, how, chance.random())
        if not file.exists() or file.read_bytes() != whole[file]:  # it may have held zeros
            before = precious(run)
            assert_refused(resume(run, capsys), file.name)
            assert precious(run) == before
        file.write_bytes(whole[file])


@pytest.mark.parametrize("how", ["cut", "emptied", "zeroed"])
@pytest.mark.parametrize("name", ["words.npy", "offsets.npy", "style_offsets.npy"])
def test_damaged_text_of_format_1_is_named_and_not_vouched_for(tmp_path, name, how):
    run = released_run(tmp_path)
    harm(run / "encoded" / name, how)
    before = contents(run)
    with pytest.raises(stx_jax.UsageError, match=f"/{name}"):
        RunDirectory(run).write_manifest({})
    assert contents(run) == before


@pytest.mark.parametrize("emptied", [False, True])
@pytest.mark.parametrize("more", [(), ("--config.train.steps=500", "--config.rewrite.rank=False")])
def test_a_model_without_its_checkpoints_is_not_overwritten(run, capsys, emptied, more):
    shutil.rmtree(run / "checkpoints")
    if emptied:
        (run / "checkpoints").mkdir()
    before = contents(run)
    assert_refused(resume(run, capsys, *more), "checkpoints", "overwrite")
    assert contents(run) == before


def test_a_finished_model_outlives_a_return_to_an_older_checkpoint(run, capsys):
    harm(largest_file(run / "checkpoints" / "400"), "zeroed")
    before = (run / "model" / "weights.npz").read_bytes()
    ran = resume(run, capsys, "--config.train.steps=301")
    assert ran.status == 0 and "400.damaged" in ran.err and "Resuming from step 300" in ran.err
    assert (run / "model" / "weights.npz").read_bytes() == before


def test_lost_text_is_encoded_again_and_the_model_left_alone(run, capsys):
    before = precious(run)
    shutil.rmtree(run / "encoded")
    assert resume(run, capsys, "--prepare-only").status == 0
    assert precious(run) == before


def test_lost_text_is_not_replaced_by_other_words(run, capsys):
    prepared = load_prepared(epath.Path(run / "model"))
    prepared.vocabulary.counts[0, -1] += 1
    save_prepared(epath.Path(run / "model"), prepared)
    shutil.rmtree(run / "encoded")
    assert_refused(resume(run, capsys), "encoded is missing", "other words")


@pytest.mark.parametrize("folder", ["exported", "run/model"])
def test_training_into_a_model_folder_is_refused(run, tmp_path, capsys, folder):
    export(run, tmp_path / "exported")
    before = contents(tmp_path)
    assert_refused(resume(tmp_path / folder, capsys), "exported model")
    assert contents(tmp_path) == before


def test_another_runs_model_or_checkpoints_are_refused(run, capsys):
    prepared = load_prepared(epath.Path(run / "model"))
    prepared.config["seed"] = 1
    save_prepared(epath.Path(run / "model"), prepared)
    assert_refused(resume(run, capsys), "model holds another run: seed is 1, not 0")
    directory = RunDirectory(run)
    directory.write_manifest(directory.manifest() | {"config": prepared.config})
    assert_refused(resume(run, capsys, "--config.seed=1"), "400 holds another run: seed is 0")
    for listed in run.glob("checkpoints/*/XXH128SUMS"):  # as if they did not say whose they are
        kept = [line for line in listed.read_text().splitlines()[1:] if "owner" not in line]
        listed.write_text("\n".join(kept))
    assert_refused(resume(run, capsys, "--config.seed=1"), "checkpoints is another run's")


def test_a_runs_own_test_split_is_checked_before_it_is_scored(run, capsys):
    (run / "corpus").mkdir()
    (run / "corpus" / "test.negative.txt").write_text("one line\nanother line\n")
    RunDirectory(run).corpus_files().seal()
    harm(run / "corpus" / "test.negative.txt", "cut")
    assert_refused(call(main, ["evaluate", f"--workdir={run}"], capsys), "test.negative.txt")


def test_another_runs_text_is_refused(run, capsys):
    directory = RunDirectory(run)
    text = directory.load_text()
    directory.save_text(dataclasses.replace(text, words=text.words[::-1].copy()))
    assert_refused(resume(run, capsys), "encoded/words.npy", "another run's")


def test_a_checkpoint_of_other_text_is_refused(run, capsys):
    directory = RunDirectory(run)
    other = Checkpoints(directory.checkpoints, directory.manifest() | {"corpus": "another"})
    other.save(500, {"weights": np.ones(2)})
    other.close()
    assert_refused(resume(run, capsys), "checkpoints/500 holds another run", "other training text")


def test_a_renamed_checkpoint_is_refused(run, capsys):
    (run / "checkpoints/300").rename(run / "checkpoints/600")
    assert_refused(resume(run, capsys), "checkpoints/600 holds step 300")
