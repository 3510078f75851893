"""The optimisation loop, with checkpoints that resume."""

import math
import time
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ctc.errors import InputError
from ctc.parallel import stream_map
from ctc.progress import bar
from ctc.segment.network import DMNet
from ctc.segment.ranges import measured_ranges
from ctc.train.losses import total_loss
from ctc.train.optimiser import Optimiser, mixed_precision
from ctc.train.patches import Batch, Patches
from ctc.train.targets import Patch
from ctc.train.team import Team

EPOCH = 1000  # patches
WARM_UP = 0.02  # of the run
SECONDS_BETWEEN_CHECKPOINTS = 60
HELD_OUT_BATCHES = 6
RANGE_PATCHES = 18


class Length(NamedTuple):
    minutes: float | None
    epochs: int  # counts where there are no minutes

    def share_done(self, seconds: float, patches: int) -> float:
        return seconds / (60 * self.minutes) if self.minutes else patches / (EPOCH * self.epochs)


def cosine_share(done: float) -> float:
    """Of the learning rate, after a short warm-up."""
    return min(1, 0.05 + done / WARM_UP) * (1 + math.cos(math.pi * done)) / 2


def weights_with_ranges(network: DMNet, patches: Patches) -> bytes:
    """The layers' ranges are measured on the same patches each time."""
    if not network.runs_in_bytes:
        return network.weights_file()
    z = patches.z_scores(max(RANGE_PATCHES, RANGE_PATCHES // 3 * len(patches.sets)))
    return network.weights_file(measured_ranges(network, z))


class Training:
    """A run's progress goes from 0 to 1, by the clock or by the number of patches."""

    def __init__(
        self, network: DMNet, patches: Patches, held_out: Patches, team: Team, seed: int
    ) -> None:
        self.network = network.to(team.device, memory_format=team.layout)  # type: ignore[call-overload]
        self.patches, self.settings = patches, patches.settings
        self.wide, self.held_out = patches.widened(), held_out.widened()
        self.team, self.seed = team, seed
        self.optimiser = Optimiser(network, self.settings)
        self.losses: list[float] = []
        self.held_out_losses: dict[int, float] = {}  # by step
        self.seconds = 0.0

    def run(self, length: Length) -> Iterator[bool]:
        """Trains to the end. Whenever a checkpoint is due, it yields whether that is the last."""
        shared, saved = self.team.shared(self.network), self.seconds
        # A GPU would wait for its patches, where a CPU has no core to spare.
        ahead = map if self.team.device.type == "cpu" else stream_map
        steps = ((step, self._progress(length)) for step in count(len(self.losses)))
        batches = ahead(self._batch, steps)
        self._note_held_out_loss()
        with bar("training", 100, "%") as shown:
            while (done := self._progress(length)) < 1:
                start = time.perf_counter()
                loss = self._step(shared, next(batches), done)
                # One clock for the team, or its members would stop at different steps.
                loss, seconds = self.team.mean(loss, time.perf_counter() - start)
                self.losses.append(loss)
                self.seconds += seconds
                shown.set_postfix(loss=f"{np.mean(self.losses[-100:]):.3f}", refresh=False)
                shown.update(int(100 * done) - shown.n)
                if self.seconds - saved > SECONDS_BETWEEN_CHECKPOINTS or not math.isfinite(loss):
                    saved = self.seconds
                    self._check_is_finite()
                    self._note_held_out_loss()
                    yield False
        self._check_is_finite()
        self._note_held_out_loss()
        yield True

    def _progress(self, length: Length) -> float:
        patches = len(self.losses) * self.settings.batch * self.team.size
        return length.share_done(self.seconds, patches)

    def _batch(self, when: tuple[int, float]) -> Batch:
        """Seeded by the step, so a resumed run sees the patches that an unbroken one would."""
        step, done = when
        patches = self.patches if done < 1 - self.settings.finish else self.wide
        return patches.batch(np.random.default_rng([self.seed, step, self.team.rank]))

    def _step(self, network: nn.Module, batch: Batch, done: float) -> float:
        rate = self.settings.learning_rate
        if self.settings.schedule == "cosine":
            rate *= cosine_share(done)
        # Batch norm is frozen for wide patches, of which a batch has too few.
        network.train(batch.patches.shape[-1] in (self.patches.size, *self.patches.own_sizes))
        loss = self._loss(network, batch)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10)
        self.optimiser.step(rate)
        return loss.item()

    def _loss(self, network: nn.Module, batch: Batch) -> Tensor:
        device = self.team.device
        patches = Patch(*batch.patches.to(device).unbind(1))
        with mixed_precision(device):
            streams = network(patches.z[:, None].contiguous(memory_format=self.team.layout))
        return total_loss(streams.float().contiguous(), patches, batch.on_scale.to(device))

    def _check_is_finite(self) -> None:
        """Called before anything is saved. Kernels are stored at half precision."""
        tensors = self.network.state_dict().values()
        finite = all((t.half() if t.ndim == 4 else t).isfinite().all() for t in tensors)
        if not (finite and np.isfinite(self.losses[-1:]).all()):
            raise InputError(
                f"training broke down by step {len(self.losses)}, and nothing was saved since the "
                "last checkpoint; lower learning_rate under [train] in the recipe"
            )

    @torch.no_grad()
    def _note_held_out_loss(self) -> None:
        """On the same patches each time."""
        if self.held_out.sets:
            rng, network = np.random.default_rng(0), self.network.eval()
            batches = (self.held_out.batch(rng) for _ in range(HELD_OUT_BATCHES))
            total = sum(self._loss(network, batch).item() for batch in batches)
            self.held_out_losses[len(self.losses)] = total / HELD_OUT_BATCHES

    def state(self) -> dict:
        return {
            "network": self.network.state_dict(),
            "optimiser": self.optimiser.state(),
            "losses": self.losses,
            "held_out_losses": self.held_out_losses,
            "seconds": self.seconds,
        }

    def resume(self, state: dict) -> None:
        self.network.load_state_dict(state["network"])
        self.optimiser.resume(state["optimiser"])
        self.losses, self.held_out_losses = state["losses"], state["held_out_losses"]
        self.seconds = state["seconds"]
