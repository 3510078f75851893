"""Makes a challenge dataset's weights from the general ones, on its sequence 01.

python -m evaluation.challenge.train DATASET FOLDER MINUTES

The weights are written to FOLDER/model/network.safetensors.
"""

import logging
import sys
from pathlib import Path

import ctc
from ctc.recipe import GENERAL_WEIGHTS, find_recipe, read_recipe, write_recipe
from evaluation.general.train import LATER_STAGE


def main(dataset: Path, folder: Path, minutes: float) -> None:
    own = read_recipe(find_recipe(dataset.name))
    stage = LATER_STAGE.model_dump(include={"patch", "batch", "learning_rate", "finish"})
    start = {"weights": GENERAL_WEIGHTS, "train": own.train.model_copy(update=stage)}
    folder.mkdir(parents=True, exist_ok=True)
    write_recipe(own.model_copy(update=start), recipe := folder / "start.toml")
    ctc.train_model(
        dataset, folder / "model", model=recipe, sequences=["01"], only="network", minutes=minutes
    )


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ctc").setLevel(logging.INFO)
    main(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))
