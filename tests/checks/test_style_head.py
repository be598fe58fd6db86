import numpy as np
from etils import epath

from stx_jax.checks.critic.store import load_fitted
from stx_jax.checks.critic.style_head import style_logits
from tests.support import ROOT


def test_a_released_head_gives_the_logits_that_it_gave():
    fitted = load_fitted(epath.Path(ROOT / "tests/fixtures/format_2/editor/model"))
    width = len(fitted.scale.mean)
    states = np.sin(np.arange(12 * width, dtype=np.float32) ** 2).reshape(12, width)
    logits = style_logits(fitted.head, np.split(states, [5]))
    np.testing.assert_allclose(logits, [[0.79345, 1.03935], [0.78689, -0.48916]], atol=1e-4)
