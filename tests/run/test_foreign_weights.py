"""Format 1 has no hashes, so another model's weights must be told by their shapes."""

import itertools
import shutil

import numpy as np
import pytest
from etils import epath

from stx_jax.api.weights import check_weights
from stx_jax.cli.main import main
from stx_jax.errors import DamageError
from tests.run.damage import released_run
from tests.support import METHOD_NAMES, ROOT, assert_refused, call, contents, weights_of

CAUSE = "weights.npz holds the weights of another model"


def with_weights_of(other, run):
    shutil.copy(ROOT / "tests/fixtures/format_1" / other / "model/weights.npz", run / "model")
    return run


@pytest.mark.parametrize(("method", "other"), [*itertools.permutations(METHOD_NAMES, 2)])
def test_the_weights_of_another_method(tmp_path, method, other):
    run = with_weights_of(other, released_run(tmp_path, method=method))
    with pytest.raises(DamageError, match=CAUSE):
        check_weights(epath.Path(run / "model"))


@pytest.mark.parametrize("changed", ["/embedding/embedding", "kernel", "calibration"])
def test_the_weights_of_another_size(tmp_path, changed):
    weights = weights_of(run := released_run(tmp_path))
    name = next(name for name in weights if name.endswith(changed))
    np.savez(run / "model/weights.npz", **weights | {name: weights[name].repeat(2, axis=0)})
    with pytest.raises(DamageError, match=CAUSE):
        check_weights(epath.Path(run / "model"))


@pytest.mark.parametrize(
    "command",
    [["export", "{run}", "{run}.tgz"], ["transfer", "{run}", "--to=positive"], ["critic", "{run}"]],
)
def test_no_command_uses_them_or_vouches_for_them(tmp_path, command, capsys):
    run = with_weights_of("adaptive", released_run(tmp_path))
    before = contents(tmp_path)
    assert_refused(call(main, [part.format(run=run) for part in command], capsys, b"bad\n"), CAUSE)
    assert contents(tmp_path) == before
