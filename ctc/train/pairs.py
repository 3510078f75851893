"""Images beside their masks: a folder of stills, or a movie in which some frames are drawn."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from ctc.errors import InputError
from ctc.frames.channels import Channel
from ctc.frames.files import IMAGE_SUFFIXES
from ctc.frames.images import open_image
from ctc.frames.masks import open_cells
from ctc.frames.movie import Movie
from ctc.frames.opening import open_movie
from ctc.progress import log
from ctc.regions import Regions
from ctc.train.annotations import AnnotatedFrame, Layer
from ctc.train.rois import ROI_SUFFIXES, painted_rois, rois_by_frame

# What people, Cellpose and ImageJ put after an image's name.
MASK_ENDING = re.compile(r"[-_ .]+(cp_)?(masks?|labels?|roiset|rois)$", re.IGNORECASE)
IMAGE_ENDING = re.compile(r"([-_ ](img|image))?(\.ome|\.tiff?|\.png)?$", re.IGNORECASE)
MASK_FOLDERS = ("masks", "labels", "rois")


def paired_files(folder: Path) -> list[tuple[Path, Path]]:
    """`X.tif` with `X_masks.tif`, or `images/X.tif` with `masks/X.tif`."""
    inner = [path for path in sorted(folder.iterdir()) if path.is_dir()]
    places = [folder, *(path for path in inner if path.name.lower() in ("images", *MASK_FOLDERS))]
    images: dict[str, Path] = {}
    masks: dict[str, Path] = {}
    for path in (path for place in places for path in sorted(place.glob("[!.]*"))):
        if path.suffix.lower() not in IMAGE_SUFFIXES | ROI_SUFFIXES:
            continue
        in_mask_folder = path.parent != folder and path.parent.name.lower() in MASK_FOLDERS
        is_roi = path.suffix.lower() in ROI_SUFFIXES
        found = masks if in_mask_folder or is_roi or MASK_ENDING.search(path.stem) else images
        name = IMAGE_ENDING.sub("", MASK_ENDING.sub("", path.stem), count=1).casefold()
        if name in found:
            raise InputError(f"{path}: is of the same image as {found[name].name}; keep one")
        found[name] = path
    pairs = [(path, masks[name]) for name, path in images.items() if name in masks]
    if not pairs:
        raise InputError(
            f"{folder}: no annotation; expected X.tif beside X_masks.tif or X_RoiSet.zip, or 01/ "
            "beside 01_GT/SEG/man_seg*.tif. For a movie, give its outlines with --masks"
        )
    report_left_out([p.name for n, p in images.items() if n not in masks], folder, "without masks")
    report_left_out([p.name for n, p in masks.items() if n not in images], folder, "without image")
    return pairs


def drawn_frames(
    image: Path, masks: Path, channel: Channel = None, axes: str | None = None
) -> list[AnnotatedFrame]:
    """The frames that have an outline. Files are opened anew, as a pool has too many to hold."""
    movie = open_movie(image, channel, axes)
    if masks.suffix.lower() in ROI_SUFFIXES:
        rois = rois_by_frame(masks, len(movie), movie.shape)
        outlines = {t: partial(painted_rois, own, movie.shape) for t, own in rois.items()}
    else:
        labels = open_cells(masks, _axes_of(masks, movie))
        labels.check_matches(movie)
        drawn = ((t, Regions.of(mask)) for t, mask in enumerate(labels))
        outlines = {t: partial(cells.paint, cells.labels) for t, cells in drawn if cells}

    def annotated(t: int) -> AnnotatedFrame:
        place = f", frame {t}" if len(movie) > 1 else ""
        frame = Layer(f"{image}{place}", lambda: open_movie(image, channel, axes)[t])
        return AnnotatedFrame(frame, every=Layer(f"{masks}{place}", outlines[t]))

    return [*map(annotated, outlines)]


def _axes_of(masks: Path, movie: Movie) -> str | None:
    """Label stacks seldom say what their planes are, but they must be like the movie's."""
    axes = ("T" if len(movie) > 1 else "") + "ZYX"[-len(movie.shape) :]
    return None if masks.is_file() and len(open_image(masks).axes) != len(axes) else axes


def report_left_out(names: Iterable[str], source: Path | str, why: str) -> None:
    if names := [*names]:
        log.warning(f"{source}: {len(names)} left out, {why}: {', '.join(names)}")
