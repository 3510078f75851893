"""Pastes cells between others, because cells that touch are rare and are most of the errors."""

import numpy as np
import torch
from scipy import ndimage

from ctc.train.targets import SEAM, Patch

MAX_HIDDEN = 0.1  # the share of a pasted cell that may lie behind another
HALO = 5  # pixels across which its surroundings fade out


def crowded(patch: Patch, donor: Patch) -> Patch:
    """`patch` with those of the donor's cells that fit in."""
    own, taken = patch.mask.numpy() > 0.5, (patch.mask > 0.5) | (patch.weight < 0.5)
    clumps, _ = ndimage.label(donor.mask.numpy() > 0.5)
    blocked = taken | (donor.weight < 0.5)
    hidden = np.bincount(clumps.ravel(), blocked.numpy().ravel())
    pasted = (hidden < MAX_HIDDEN * np.bincount(clumps.ravel()))[clumps] & (clumps > 0) & ~own
    if not pasted.any():
        return patch
    to_pasted, to_own = (ndimage.distance_transform_edt(~cells) for cells in (pasted, own))
    if not own.any():
        to_own[:] = HALO
    share = np.clip(1 - to_pasted / HALO, 0, 1) * to_own / (to_own + to_pasted)
    share[~pasted & (clumps > 0) & (to_pasted > 1)] = 0  # the donor's other cells stay behind
    blend = Patch(*torch.stack(patch).lerp(torch.stack(donor), torch.from_numpy(share).float()))
    inside = torch.from_numpy(to_pasted <= 1) & ~torch.from_numpy(own)
    mask = torch.where(inside, donor.mask, patch.mask)
    mask[torch.from_numpy(pasted & (to_own < 1.5) | own & (to_pasted < 1.5))] = SEAM
    return blend._replace(marker=torch.where(inside, donor.marker, patch.marker), mask=mask)
