"""The ball's small members, which carry the forecast where there is little to learn from.

They take NumPy arrays or, in training, torch tensors.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

from models.forecast.knots import KNOTS


def perceptrons(weights: Mapping[str, Any], pooled: Any) -> Any:
    """Gives members × windows × 2 × knots."""
    layer = 0
    while f"hidden{layer}" in weights:
        pooled = (pooled @ weights[f"hidden{layer}"] + weights[f"bias{layer}"]).clip(min=0)
        layer += 1
    out = 0.3 * (pooled @ weights["out"] + weights["out_bias"])
    return out.reshape(*out.shape[:2], 2, KNOTS)


def attention(
    xp: ModuleType, weights: Mapping[str, Any], present: Any, scalars: Any, vectors: Any, end: Any
) -> Any:
    """Gives windows × 2 × knots, a sum of the vectors of the players that each head attends to.

    The same weights serve x and y, so it is symmetric under mirroring as it stands.
    """
    hidden = (
        scalars.reshape(-1, scalars.shape[2]) @ weights["embed"] + weights["embed_bias"]
    ).clip(min=0)
    scores = (hidden @ weights["heads"]).reshape(*scalars.shape[:2], -1)
    shares = (xp.exp(scores.clip(-20, 20)) * present).swapaxes(1, 2)
    total = shares.sum(2)[..., None] + 1e-12
    attended = (shares @ vectors / total).reshape(len(end), -1, 2).swapaxes(1, 2)
    context = shares @ hidden.reshape(*scalars.shape[:2], -1) / total
    out = attended @ weights["values"] + end[..., None] * weights["trust"]
    out[:, 0] += 0.1 * context.reshape(len(end), -1) @ weights["context"] + weights["drift"]
    return out
