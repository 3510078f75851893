"""Writes a result as an MP4."""

from pathlib import Path

from ctc.errors import InputError
from ctc.export.overlay import Overlay
from ctc.parallel import stream_map
from ctc.progress import progress
from ctc.results.result import Result


def write_video(path: Path, result: Result) -> None:
    """It lasts about twelve seconds, at 5 to 25 frames a second."""
    try:
        import av
    except ImportError as error:
        raise InputError('an MP4 needs PyAV; in the clone: pip install ".[video]"') from error
    overlay, masks = Overlay(result), result.open_masks()
    width, height = overlay.size
    with av.open(str(path), "w", format="mp4", options={"movflags": "faststart"}) as file:
        rate, quality = min(max(len(masks) // 12, 5), 25), {"crf": "18", "preset": "veryfast"}
        stream = file.add_stream("libx264", rate, quality, width=width, height=height)
        pictures = stream_map(overlay, range(len(masks)), masks.pixels)
        for picture in progress(pictures, "filming", len(masks)):
            file.mux(stream.encode(av.VideoFrame.from_image(picture)))
        file.mux(stream.encode())
