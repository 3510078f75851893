"""Puts the page together."""

import base64
import gzip
import html
import json
import re
from importlib.resources import files
from pathlib import Path
from string import Template

from ctc.atomic import new_file
from ctc.errors import InputError
from ctc.evaluate.scoring import score
from ctc.paths import printable
from ctc.results.folders import truth_beside
from ctc.results.loading import load
from ctc.results.names import REPORT
from ctc.results.result import Result
from ctc.review.contents import contents
from ctc.review.pictures import mask_step, pictures
from ctc.verdict import Verdict

MAX_DETECTIONS = 2_000_000
SCRIPTS = ("movie.js", "trees.js", "charts.js", "lists.js", "main.js")


def write_report(
    result: Result | Path | str,
    output: Path | str | None = None,
    *,
    truth: Path | str | None = None,
    overwrite: bool = False,
) -> Path:
    """Writes the page, by default into the result's folder. `X/01_RES` finds `X/01_GT`."""
    result = result if isinstance(result, Result) else load(result)
    if len(result.tracking.frame) > MAX_DETECTIONS:
        raise InputError(f"a report shows at most {MAX_DETECTIONS:,} detections; export a table")
    folder = result.folder
    if folder is None and (truth or not output):
        raise InputError("a result that is only in memory needs an output file, and has no scores")
    path = Path(output or Path(str(folder), REPORT))
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the name must end in .html")
    with new_file(path, overwrite or output is None) as page:
        truth = truth or (folder and truth_beside(folder))
        scores = score(folder, truth, errors=True) if folder and truth else None
        facts = contents(result, scores) | {"step": mask_step(result.open_masks().shape)}
        title = "/".join(folder.absolute().parts[-2:]) if folder else "Cells"
        parts = {
            "title": html.escape(printable(title)),
            "verdict": _verdict_html(result.verdict) if result.verdict else "",
            "style": _asset("page.css"),
            "script": "\n".join(map(_asset, SCRIPTS)),
            "facts": _text(gzip.compress(json.dumps(facts, allow_nan=False).encode(), 6, mtime=0)),
            "frames": "\n".join(" ".join(map(_text, frame)) for frame in pictures(result)),
        }
        page.write_text(Template(_asset("page.html")).substitute(parts), encoding="utf-8")
    return path


def _verdict_html(verdict: Verdict) -> str:
    words = html.escape(" ".join([*verdict.reasons, f"Next: {verdict.next_step}"]))
    words = re.sub("`(.+?)`", r"<code>\1</code>", words)
    return f'<p id="verdict" class="{verdict.level}"><b>{verdict.level}</b> {words}</p>'


def _asset(name: str) -> str:
    return (files("ctc.review") / "assets" / name).read_text(encoding="utf-8")


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()
