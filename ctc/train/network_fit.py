"""Trains DMNet on a pool, into a model folder."""

import hashlib
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import torch

from ctc.atomic import write_file
from ctc.parallel import stream_map
from ctc.progress import log, progress
from ctc.recipe import GENERAL, Recipe, find_recipe, read_recipe
from ctc.segment.network import DMNet
from ctc.train import derive, folder
from ctc.train.checkpoint import state_to_resume, write_checkpoint
from ctc.train.curves import curves_png
from ctc.train.examples import Example, example_of
from ctc.train.held_out import Scores, Trial
from ctc.train.imagenet import load_imagenet
from ctc.train.loop import Length, Training, weights_with_ranges
from ctc.train.outcome import report_outcome
from ctc.train.patches import Patches
from ctc.train.pool import TrainingSet
from ctc.train.survey import Surveyed
from ctc.train.team import Team

Start = Literal["model", "imagenet", "random"]
TRIED_FRAMES, TRIED_IN_ALL = 24, 96  # held-out frames that are scored, of a set and of a pool


@dataclass(frozen=True)
class NetworkFit:
    pool: list[TrainingSet]
    recipes: dict[str, Recipe]
    output: Path
    start: Start
    seed: int
    team: Team

    @property
    def main(self) -> Recipe:
        return self.recipes[GENERAL]

    @property
    def starting_weights(self) -> Path | None:
        return self.main.weights if self.start == "model" else None

    def run(self, length: Length) -> None:
        checkpoint, plan = self.output / folder.CHECKPOINT, self._plan()
        state = state_to_resume(checkpoint, plan)
        if state and state["version"] == 1:
            # It cannot tell whether the outlines were corrected since, so a finished run is redone.
            patches = len(state["losses"]) * self.main.train.batch * self.team.size
            state = state if length.share_done(state["seconds"], patches) < 1 else None
        in_the_way = checkpoint.exists() and not state
        training = self._training(state)
        before = [self._score_before(own) if self.team.leads else None for own in self.pool]
        for is_last in training.run(length):
            if not self.team.leads:
                continue
            if in_the_way:
                folder.set_aside(self.output, self.main)
                in_the_way = False
            write_checkpoint(checkpoint, plan, training.state())
            self._save(training, is_last)
        if self.team.leads:
            shutil.rmtree(self.output / folder.EXAMPLES)
            log.info(f"{len(training.losses)} steps in {training.seconds / 60:.1f} minutes")
            for own, scores in zip(self.pool, before, strict=True):
                report_outcome(own, scores, self._fit_thresholds(own), len(training.losses))

    def _plan(self) -> dict:
        """All that a resumed run must share with the one that it goes on with."""
        data = hashlib.sha256()
        for own in self.pool:
            frames = [(each.digest, each.frame.columns) for each in own.training]
            data.update(repr((frames, float(own.share), own.recipe.segment.resize)).encode())
        plan = {
            "network": self.main.network,
            "settings": self.main.train.model_dump(exclude={"epochs", "linker_steps"}),
            "seed": self.seed,
            "sets": [own.name for own in self.pool],
            "data": data.hexdigest(),
            "start": self.start,
        }
        # A model that is trained on in its own folder is another after each checkpoint.
        if (weights := self.starting_weights) and not folder.holds(self.output, weights):
            plan["weights"] = hashlib.sha256(weights.read_bytes()).hexdigest()
        return plan

    def _training(self, state: dict | None) -> Training:
        torch.manual_seed(self.seed)
        network = DMNet(self.main.network)
        if state is None and self.starting_weights:
            network.load_weights(self.starting_weights)
        if state is None and self.start == "imagenet":
            load_imagenet(network)
        settings = self.main.train
        with self.team.leader_first():
            examples = [self._examples(own, own.training) for own in self.pool]
            held_out = [self._examples(own, own.held_out) for own in self.pool if own.held_out]
        teaches_size = self.main.reads_size and self.main.segment.resize is None
        patches = Patches(examples, [own.share for own in self.pool], settings, teaches_size)
        if self.main.network == "paper":
            sizes = tuple(own.recipe.train.patch or patches.size for own in self.pool)
            patches = replace(patches, own_sizes=sizes)
        plain = Patches(held_out, [1] * len(held_out), settings.model_copy(update={"distort": 0}))
        training = Training(network, patches, plain, self.team, self.seed)
        if state:
            training.resume(state)
            log.info(f"resuming after {training.seconds / 60:.1f} minutes of training")
        return training

    def _examples(self, own: TrainingSet, frames: list[Surveyed]) -> list[Example]:
        (cache := self.output / folder.EXAMPLES).mkdir(parents=True, exist_ok=True)

        def prepare(frame: Surveyed) -> Example:
            return example_of(frame, derive.factor_of(frame, own.recipe), own.border, cache)

        # Copies of one frame would be written to one file at once.
        distinct = {(frame.digest, frame.frame.columns): frame for frame in frames}.values()
        return list(progress(stream_map(prepare, distinct), f"preparing {own.name}", len(distinct)))

    def _save(self, training: Training, is_last: bool) -> None:
        """The ranges take seconds to measure, so an unfinished model runs in floats."""
        curves, network = curves_png(training.losses, training.held_out_losses), training.network
        weights = weights_with_ranges(network, training.wide) if is_last else network.weights_file()
        write_file(self.output / folder.NETWORK, weights)
        write_file(self.output / folder.CURVES, curves)
        folder.complete(self.output, self.recipes)

    def _trial(self, own: TrainingSet, recipe: Recipe) -> Trial:
        most = min(TRIED_FRAMES, TRIED_IN_ALL // len(self.pool) + 1)
        return Trial(own, recipe, str(self.team.device), most)

    def _score_before(self, own: TrainingSet) -> Scores | None:
        if not (self.starting_weights and own.start.weights):
            return None
        return self._trial(own, own.start).scores(own.start.segment)

    def _fit_thresholds(self, own: TrainingSet) -> Scores:
        recipe = read_recipe(path := find_recipe(self.output, own.name))
        trial = self._trial(own, recipe)
        folder.update_unedited(path, own.recipe, trial.best_thresholds(recipe.segment))
        return trial.scores(read_recipe(path).segment)
