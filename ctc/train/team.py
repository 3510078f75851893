"""The processes that train one network together under `torchrun`. Otherwise a team of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import distributed, nn

from ctc.cores import cores
from ctc.segment.device import pick_device


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """The leader alone writes."""
        return self.rank == 0

    @property
    def layout(self) -> torch.memory_format:
        """On MPS, some releases of torch give batch norm wrong gradients with channels last."""
        return torch.contiguous_format if self.device.type == "mps" else torch.channels_last

    @contextmanager
    def leader_first(self) -> Iterator[None]:
        """The others wait, and then find what the leader has written."""
        if not self.leads:
            distributed.barrier()
        yield
        if self.leads and self.size > 1:
            distributed.barrier()

    def shared(self, network: nn.Module) -> nn.Module:
        """The network, with its gradients averaged over the team."""
        return network if self.size == 1 else nn.parallel.DistributedDataParallel(network)

    def mean(self, *values: float) -> list[float]:
        if self.size == 1:
            return list(values)
        distributed.all_reduce(total := torch.tensor(values, device=self.device))
        return (total / self.size).tolist()


@contextmanager
def torch_within_cores() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(min(before, cores()))
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def joined_team(device: str | None) -> Iterator[Team]:
    name = pick_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team(torch.device(name))
        return
    if on_cuda := name.startswith("cuda"):
        torch.cuda.set_device(name := pick_device(f"cuda:{os.environ['LOCAL_RANK']}"))
    distributed.init_process_group("nccl" if on_cuda else "gloo")
    try:
        yield Team(torch.device(name), distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
