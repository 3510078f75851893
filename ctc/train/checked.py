"""The frames of a result that a person has marked as checked."""

from functools import partial
from pathlib import Path

from ctc.errors import InputError
from ctc.frames.channels import Channel
from ctc.frames.spool import Spool
from ctc.results.corrections.session import Session
from ctc.results.loading import load
from ctc.train.annotations import AnnotatedFrame, Layer


def checked_frames(
    folder: Path, channel: Channel, axes: str | None, only_some: bool
) -> list[AnnotatedFrame]:
    result = load(folder, channel=channel, axes=axes)
    if (images := result.images) is None:
        raise InputError(f"{folder}: the movie that it was made from is unknown, or has moved")
    with Spool() as spool:
        state = Session(folder, result, spool).state
        masks = {t: state[t] for t in sorted(state.checked)}
    if not masks:
        raise InputError(f"{folder}: no frame is marked as checked; do that in `ctc review`")
    frames = []
    for t, cells in masks.items():
        image = Layer(f"{images.name}, frame {t}", partial(images.read, t))
        drawn = Layer(f"{folder}, frame {t}", partial(cells.paint, cells.labels))
        frames.append(
            AnnotatedFrame(image, drawn) if only_some else AnnotatedFrame(image, every=drawn)
        )
    return frames
