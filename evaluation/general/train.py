"""Makes the general weights: one stage of training on stills, sequences 01 and simulation.

python -m evaluation.general.train STILLS CHALLENGE_DATA FOLDER MINUTES [--seed N] [--from WEIGHTS]

STILLS holds the ten training sets. The weights are written to FOLDER/model/network.safetensors.
Each seed simulates other stills. Without --from, training starts from ImageNet's weights.
"""

import argparse
import logging
from pathlib import Path

import ctc
from ctc.recipe import Recipe, TrainSettings, write_recipe
from evaluation.general.simulated_stills import write_sets

STILLS = {
    "nuclei-bowl": 12,
    "nuclei-u2os": 2,
    "nuclei-large": 2,
    "cytoplasm-mixed": 10,
    "phase-neural": 4,
    "phase-fibroblasts": 4,
    "phase-bacteria": 4,
    "phase-yeast": 2.5,
    "bright-3t3": 3,
    "bright-macrophages": 3,
}
CHALLENGE = {
    "Fluo-N2DL-HeLa": 6,
    "Fluo-N2DH-GOWT1": 4,
    "Fluo-C2DL-MSC": 4.5,
    "DIC-C2DH-HeLa": 3.5,
    "PhC-C2DH-U373": 3,
    "PhC-C2DL-PSC": 5,
}
SIMULATED = {
    "simulated-rods": 7,
    "simulated-yeast": 4,
    "simulated-sheet": 6,
    "simulated-nuclei": 5,
    "simulated-spread": 5,
    "simulated-heap": 13,
    "simulated-collage": 7,
}
FIRST_STAGE = TrainSettings(
    patch=128, learning_rate=2e-3, finish=0.3, min_scale=0.65, max_scale=1.55
)
# All on wide patches, and so with batch norm frozen: a batch is a poor sample of so mixed a pool.
LATER_STAGE = FIRST_STAGE.model_copy(
    update={"patch": 96, "batch": 24, "learning_rate": 6e-4, "finish": 1.0}
)


def main(
    stills: Path, challenge: Path, folder: Path, minutes: float, seed: int, weights: Path | None
) -> None:
    simulated, recipe = folder / "simulated", folder / "start.toml"
    if not simulated.exists():
        write_sets(stills, partial := folder / "simulating", seed=seed)
        partial.rename(simulated)
    settings = LATER_STAGE if weights else FIRST_STAGE
    start = Recipe(network="sizing", weights=weights and weights.absolute(), train=settings)
    write_recipe(start, recipe)
    places = [(stills, STILLS), (challenge, CHALLENGE), (simulated, SIMULATED)]
    ctc.train_model(
        [parent / name for parent, names in places for name in names],
        folder / "model",
        drawn="all",
        shares=STILLS | CHALLENGE | SIMULATED,
        model=recipe,
        sequences=["01"],
        minutes=minutes,
        start="model" if weights else "imagenet",
        only="network",
        seed=seed,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("stills", "challenge", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("minutes", type=float)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--from", type=Path, dest="weights")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ctc").setLevel(logging.INFO)
    main(**vars(parser.parse_args()))
