"""Both levels of M2Track, from a stream of masks to a lineage."""

from collections.abc import Iterable, Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from ctc.candidates import Candidates
from ctc.frames.spool import Spool
from ctc.progress import log, progress
from ctc.recipe import TrackSettings
from ctc.regions import Regions, voxel_size
from ctc.track.costs import Costs
from ctc.track.detections import Detections, detect
from ctc.track.draft import Draft
from ctc.track.gaps import close_gaps
from ctc.track.level1 import link_frames
from ctc.track.level2 import link_tracklets
from ctc.track.lobes import rejoin_lobes
from ctc.track.merges import with_cells_kept_apart
from ctc.track.motion import estimate_motion
from ctc.track.rejoin import rejoin_pieces
from ctc.track.scene import Scene
from ctc.track.selection import selected_cells
from ctc.tracked_cells import Tracking


def select(
    frames: Iterable[tuple[Regions, Candidates]], spool: Spool, settings: TrackSettings
) -> Iterator[Regions]:
    """Each frame's cells, with the candidates that the lineage speaks for in their place."""
    parts, facts = [], []
    for frame, (cells, (regions, *about_them)) in enumerate(frames):
        parts.append(detect(frame, cells, None, settings.spacing))
        facts.append(about_them)
        spool.append(cells)
        spool.append(regions)
    motion = estimate_motion(detections := Detections.joined(parts), len(parts), settings)
    voxel = voxel_size(detections.centre.shape[1], settings.spacing)
    stage_steps = np.diff(motion.drift, axis=0, prepend=motion.drift[:1]) / voxel
    again = ((spool[2 * t], Candidates(spool[2 * t + 1], *own)) for t, own in enumerate(facts))
    offered = with_cells_kept_apart(again, stage_steps)
    return selected_cells(offered, detections, motion, settings.spacing)


def observe(
    frames: Iterable[tuple[Regions, np.ndarray | None]], spool: Spool, settings: TrackSettings
) -> Scene:
    """Measures each frame's cells, with its image if there is one, and spools its mask."""
    parts = []
    for frame, (regions, image) in enumerate(frames):
        parts.append(detect(frame, regions, image, settings.spacing))
        spool.append(regions)
    cells = Detections.joined(parts)
    motion = estimate_motion(cells, len(spool), settings)
    return Scene(cells, motion, voxel_size(cells.centre.shape[1], settings.spacing))


def track(
    scene: Scene, masks: Spool, costs: Costs, settings: TrackSettings, border: int, keep_empty: bool
) -> Tracking:
    """Repairs change `masks` in place, and add no cell outside the field of interest.

    With `keep_empty`, they add none to a frame without cells either.
    """
    log.info(scene.motion)
    frames = progress(masks, "linking", len(masks))
    # The costs' matrices are so small that BLAS's threads would only keep the cores from ours.
    with threadpool_limits(1, "blas"):
        tracklets = link_frames(scene, frames, costs, settings.max_gap)
        links = link_tracklets(scene, tracklets, costs, find_false="remove" in settings.repairs)
    draft = Draft(scene, masks, links)
    if "rejoin" in settings.repairs:
        rejoin_pieces(draft)
        rejoin_lobes(draft)
    draft.remove(np.flatnonzero(links.false))
    fill, split = "fill" in settings.repairs, "split" in settings.repairs
    if fill or split:
        close_gaps(draft, fill, split, border, keep_empty)
    return draft.tracking()
