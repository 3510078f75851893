"""The optimisation loop, with checkpoints that resume."""

import io
import math
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ctc.atomic import write_file
from ctc.errors import InputError
from ctc.parallel import stream_map
from ctc.progress import bar
from ctc.segment.network import MARKER, MASK, DMNet
from ctc.train.losses import marker_loss, mask_loss, sparing_cells
from ctc.train.optimiser import Optimiser, mixed_precision
from ctc.train.patches import Patches
from ctc.train.team import Team

EPOCH = 1000  # patches
WARM_UP = 0.02  # of the run
SECONDS_BETWEEN_CHECKPOINTS = 60
HELD_OUT_BATCHES = 6


class Training:
    """A run's progress goes from 0 to 1, by the clock or by the number of patches."""

    def __init__(
        self, network: DMNet, patches: Patches, held_out: Patches, team: Team, seed: int, plan: str
    ) -> None:
        """`plan` describes the data and settings, which a resumed run must share."""
        self.network = network.to(team.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.patches, self.settings = patches, patches.settings
        self.wide, self.held_out = patches.widened(), held_out.widened()
        self.team, self.seed, self.plan = team, seed, plan
        self.optimiser = Optimiser(network, self.settings)
        self.losses: list[float] = []
        self.held_out_losses: dict[int, float] = {}  # by step
        self.seconds = 0.0

    def run(self, minutes: float | None, epochs: int) -> Iterator[None]:
        """Trains to the end, and yields whenever a checkpoint is due."""
        shared, saved = self.team.shared(self.network), self.seconds
        # A GPU would wait for its patches, where a CPU has no core to spare.
        ahead = map if self.team.device.type == "cpu" else stream_map
        steps = ((step, self._progress(minutes, epochs)) for step in count(len(self.losses)))
        batches = ahead(self._batch, steps)
        self._check()
        with bar("training", 100, "%") as shown:
            while (done := self._progress(minutes, epochs)) < 1:
                start = time.perf_counter()
                loss = self._step(shared, next(batches), done)
                # One clock for the team, or its members would stop at different steps.
                loss, seconds = self.team.mean(loss, time.perf_counter() - start)
                self.losses.append(loss)
                self.seconds += seconds
                shown.set_postfix(loss=f"{np.mean(self.losses[-100:]):.3f}", refresh=False)
                shown.update(int(100 * done) - shown.n)
                if self.seconds - saved > SECONDS_BETWEEN_CHECKPOINTS:
                    saved = self.seconds
                    self._check()
                    yield
        self._check()
        yield

    def _progress(self, minutes: float | None, epochs: int) -> float:
        if minutes is not None:
            return self.seconds / (60 * minutes)
        return len(self.losses) * self.settings.batch * self.team.size / (EPOCH * epochs)

    def _batch(self, when: tuple[int, float]) -> Tensor:
        """Seeded by the step, so a resumed run sees the patches that an unbroken one would."""
        step, done = when
        patches = self.patches if done < 1 - self.settings.finish else self.wide
        return patches.batch(np.random.default_rng([self.seed, step, self.team.rank]))

    def _step(self, network: nn.Module, batch: Tensor, done: float) -> float:
        rate = self.settings.learning_rate
        if self.settings.schedule == "cosine":
            rate *= min(1, 0.05 + done / WARM_UP) * (1 + math.cos(math.pi * done)) / 2
        # Batch norm is frozen for wide patches, of which a batch has too few.
        network.train(batch.shape[-1] == self.patches.size)
        loss = self._loss(network, batch)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10)
        self.optimiser.step(rate)
        return loss.item()

    def _loss(self, network: nn.Module, batch: Tensor) -> Tensor:
        batch = batch.to(self.team.device)
        _, marker, mask, penalty, weight = batch.unbind(1)
        with mixed_precision(self.team.device):
            logits = network(batch[:, :1].contiguous(memory_format=torch.channels_last))
        logits = logits.float().contiguous()
        weight = sparing_cells(weight, logits[:, MASK])
        loss = marker_loss(logits[:, MARKER], marker, weight)
        return loss + mask_loss(logits[:, MASK], mask, weight, penalty)

    @torch.no_grad()
    def _check(self) -> None:
        """Notes the loss on the same held-out patches each time."""
        if self.held_out.datasets:
            rng, network = np.random.default_rng(0), self.network.eval()
            batches = (self.held_out.batch(rng) for _ in range(HELD_OUT_BATCHES))
            total = sum(self._loss(network, batch).item() for batch in batches)
            self.held_out_losses[len(self.losses)] = total / HELD_OUT_BATCHES

    def save(self, path: Path) -> None:
        state = {
            "version": 1,
            "plan": self.plan,
            "network": self.network.state_dict(),
            "optimiser": self.optimiser.state(),
            "losses": self.losses,
            "held_out_losses": self.held_out_losses,
            "seconds": self.seconds,
        }
        torch.save(state, buffer := io.BytesIO())
        write_file(path, buffer.getvalue())

    def resume(self, state: dict) -> None:
        self.network.load_state_dict(state["network"])
        self.optimiser.resume(state["optimiser"])
        self.losses, self.held_out_losses = state["losses"], state["held_out_losses"]
        self.seconds = state["seconds"]


def read_checkpoint(path: Path, plan: str) -> dict:
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged file fails in many ways
        raise InputError(f"{path}: not a readable checkpoint") from error
    if state.get("plan") != plan:
        raise InputError(
            f"{path}: belongs to a run with other data or settings; choose another output folder"
        )
    return state
