"""Refits `models/motion/formation.json` on Köln's first ten minutes, seen by the panning camera.

python -m validation.refit.motion
"""

import json
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from models.domain.quality import Quality
from models.motion import formation
from models.motion.causal_camera import CausalEstimator
from models.motion.off_camera import with_estimates
from models.sports import SPORTS
from testkit.accuracy import cameras
from testkit.data import SHARED
from testkit.datasets import koeln

FITTED_UNTIL = 600  # s
PENALTY = 0.003  # m for a squared log ratio to the first guess
FIRST_GUESS = {
    "drag": (0.45, 0.45), "follow": (0.15, 0.12), "pull": (0.02, 0.03), "own_team": (0.5, 0.6),
    "ball_pull": (0.015, 0.02), "ball_share": (0.3, 0.3), "chase": (0.02, 0.015),
    "ball_reach": (20, 20), "all_variance": (0.1, 0.05), "team_variance": (0.03, 0.02),
    "near_variance": (0.25, 0.25), "line_variance": (0.1, 0.05), "own_variance": (0.2, 0.2),
    "chase_variance": (2, 1.5), "reach_x": (25, 40), "reach_y": (10, 12), "wander": (0.06, 0.06),
    "drift": (0.02, 0.02), "spread": (10, 16), "keeper_pull": (0.06, 0.1),
    "keeper_share": (0.35, 0.2), "keeper_out": (14, 14), "keeper_scale": (0.6, 0.6),
    "view_margin": (1, 1), "view_blur": (3, 3), "view_weight": (0.3, 0.3),
}  # fmt: skip
OF_X_ALONE = ("keeper_out", "view_margin", "view_blur", "view_weight")


def main():
    match = koeln.match(SHARED / "data/soccer/koeln-bayern-20min")
    match = replace(match, frames=match.frames[match.frames.time < FITTED_UNTIL])
    truth, players, sport = match.frames, match.info.players, SPORTS["soccer"]
    seen = cameras.panning()(match)
    frames = cameras.filmed(match, seen).frames
    keepers = np.array([player.keeper for player in players])
    cells = np.flatnonzero(~seen & truth.in_play[:, None])[::5]
    weights = np.where(keepers[cells % len(players)], 0.5, 1)
    guess = np.array([FIRST_GUESS[name] for name in formation.PARAMETERS], float)
    free = np.array([(True, name not in OF_X_ALONE) for name in formation.PARAMETERS])

    def parameters(ratios):
        values = guess.copy()
        values[free] *= np.exp(ratios)
        return dict(zip(formation.PARAMETERS, values.tolist(), strict=True))

    def error(positions):
        apart = positions.reshape(-1, 2)[cells] - truth.positions.reshape(-1, 2)[cells]
        return np.nanmean(np.hypot(*apart.T) * weights)

    def loss(ratios):
        dynamics = formation.dynamics_of(sport, parameters(ratios))
        after = with_estimates(frames, players, sport, match.events, Quality(), dynamics=dynamics)
        causal = CausalEstimator(sport, players, dynamics)
        before = causal.advance(frames.time, frames.positions, frames.ball)
        return error(after.positions) + error(before.positions) / 2 + PENALTY * ratios @ ratios

    bounds = [(-2.5, 2.5)] * free.sum()
    options = {"eps": 3e-3, "maxiter": 14}
    found = minimize(loss, np.zeros(free.sum()), method="L-BFGS-B", bounds=bounds, options=options)
    lines = [
        f"  {json.dumps(name)}: {[float(f'{value:.3g}') for value in values]}"
        for name, values in parameters(found.x).items()
    ]
    formation.FITTED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
