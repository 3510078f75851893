"""The optimisation loop, with checkpoints that resume."""

import io
import math
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ctc.errors import InputError
from ctc.progress import bar
from ctc.segment.device import mixed_precision
from ctc.segment.network import MARKER, MASK, DMNet
from ctc.train.losses import marker_loss, mask_loss
from ctc.train.optimiser import Optimiser
from ctc.train.patches import Patches
from ctc.write.atomic import write_file

EPOCH = 1000  # patches
WARM_UP = 0.02  # of the run
SECONDS_BETWEEN_CHECKPOINTS = 60


class Training:
    """A run's progress goes from 0 to 1, by the clock or by the number of patches."""

    def __init__(
        self, network: DMNet, patches: Patches, device: torch.device, seed: int, plan: str
    ) -> None:
        """`plan` describes the data and settings, which a resumed run must share."""
        self.network = network.to(device).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.patches, self.device, self.seed, self.plan = patches, device, seed, plan
        self.settings = patches.settings
        self.optimiser = Optimiser(network, self.settings)
        self.losses: list[float] = []
        self.seconds = 0.0

    def run(self, minutes: float | None, epochs: int) -> Iterator[None]:
        """Trains to the end, and yields whenever a checkpoint is due."""
        self.network.train()
        saved = self.seconds
        with bar("training", 100, "%") as shown:
            while (done := self.progress(minutes, epochs)) < 1:
                start = time.perf_counter()
                self.losses.append(self._step(done))
                self.seconds += time.perf_counter() - start
                shown.set_postfix(loss=f"{np.mean(self.losses[-100:]):.3f}", refresh=False)
                shown.update(int(100 * done) - shown.n)
                if self.seconds - saved > SECONDS_BETWEEN_CHECKPOINTS:
                    saved = self.seconds
                    yield
        yield

    def progress(self, minutes: float | None, epochs: int) -> float:
        if minutes is not None:
            return self.seconds / (60 * minutes)
        return len(self.losses) * self.settings.batch / (EPOCH * epochs)

    def _step(self, done: float) -> float:
        rate = self.settings.learning_rate
        if self.settings.schedule == "cosine":
            rate *= min(1, 0.05 + done / WARM_UP) * (1 + math.cos(math.pi * done)) / 2
        # Seeded by the step, so a resumed run sees the patches that an unbroken one would.
        batch = self.patches.batch(np.random.default_rng([self.seed, len(self.losses)]))
        loss = self._loss(batch.to(self.device))
        self.network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 10)
        self.optimiser.step(rate)
        return loss.item()

    def _loss(self, batch: Tensor) -> Tensor:
        _, marker, mask, penalty, weight = batch.unbind(1)
        with mixed_precision(self.device):
            logits = self.network(batch[:, :1].contiguous(memory_format=torch.channels_last))
        logits = logits.float().contiguous()
        loss = marker_loss(logits[:, MARKER], marker, weight)
        return loss + mask_loss(logits[:, MASK], mask, weight, penalty)

    def save(self, path: Path) -> None:
        state = {
            "version": 1,
            "plan": self.plan,
            "network": self.network.state_dict(),
            "optimiser": self.optimiser.state(),
            "losses": self.losses,
            "seconds": self.seconds,
        }
        torch.save(state, buffer := io.BytesIO())
        write_file(path, buffer.getvalue())

    def resume(self, state: dict) -> None:
        self.network.load_state_dict(state["network"])
        self.optimiser.resume(state["optimiser"])
        self.losses, self.seconds = state["losses"], state["seconds"]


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
