"""Pastes cells between others, because cells that touch are rare and are most of the errors."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ctc.train.targets import SEAM

MAX_HIDDEN = 0.1  # the share of a pasted cell that may lie behind another
HALO = 5  # pixels across which its surroundings fade out


def crowded(patch: Tensor, donor: Tensor) -> Tensor:
    """`patch` with those of the donor's cells that fit in. Both are z-scores, then targets."""
    own, taken = patch[2].numpy() > 0.5, (patch[2] > 0.5) | (patch[4] < 0.5)
    clumps, count = ndimage.label(donor[2].numpy() > 0.5)
    blocked = taken | (donor[4] < 0.5)
    hidden = np.asarray(ndimage.mean(blocked.numpy(), clumps, np.arange(count + 1)))
    pasted = (hidden < MAX_HIDDEN)[clumps] & (clumps > 0) & ~own
    if not pasted.any():
        return patch
    to_pasted, to_own = (ndimage.distance_transform_edt(~cells) for cells in (pasted, own))
    if not own.any():
        to_own[:] = HALO
    share = np.clip(1 - to_pasted / HALO, 0, 1) * to_own / (to_own + to_pasted)
    share[~pasted & (clumps > 0) & (to_pasted > 1)] = 0  # the donor's other cells stay behind
    z, marker, mask, penalty, weight = patch.lerp(donor, torch.from_numpy(share).float())
    inside = torch.from_numpy(to_pasted <= 1) & ~torch.from_numpy(own)
    marker, mask = (torch.where(inside, donor[i], patch[i]) for i in (1, 2))
    mask[torch.from_numpy(pasted & (to_own < 1.5) | own & (to_pasted < 1.5))] = SEAM
    return torch.stack([z, marker, mask, penalty, weight])
