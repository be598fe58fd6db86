"""Whether a model's weights are its own, where no hash vouches for them."""

import jax
import numpy as np
from etils import epath

from stx_jax.methods import METHODS
from stx_jax.methods.settings import freeze
from stx_jax.run.model import load_prepared, load_trained
from stx_jax.run.model_folder import DESCRIPTION, WEIGHTS, hashed


def check_weights(folder: epath.Path) -> None:
    """Format 1 has only their shapes to go by. Call it before they are used or gain a hash."""
    held = hashed(folder)
    if held.listed() or not held.has(WEIGHTS):
        return
    prepared, trained = load_prepared(folder), load_trained(folder)
    settings = freeze(prepared.config)
    method = METHODS[settings.method].load(settings, prepared)
    wanted = jax.tree.map(np.shape, jax.eval_shape(method.init, jax.random.key(0)))
    has_styles = len(trained.calibration) in (0, len(prepared.styles))
    if jax.tree.map(np.shape, trained.params) != wanted or not has_styles:
        raise held.damage(WEIGHTS, f"holds the weights of another model than {DESCRIPTION}")
