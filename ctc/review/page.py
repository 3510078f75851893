"""Puts the page together."""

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
from ctc.review.contents import contents, scored
from ctc.review.pictures import as_text, pictures
from ctc.verdict import Verdict

MAX_DETECTIONS = 2_000_000
SCRIPTS = ("basics", "planes", "movie", "trees", "charts", "lists", "editing", "keys", "main")


def write_report(
    result: Result | Path | str,
    output: Path | str | None = None,
    *,
    truth: Path | str | None = None,
    overwrite: bool = False,
) -> Path:
    """Writes the page, by default into the result's folder. `X/01_RES` finds `X/01_GT`."""
    result = result if isinstance(result, Result) else load(result)
    check_fits_a_page(result)
    folder = result.folder
    if folder is None and (truth or not output):
        raise InputError("a result that is only in memory needs an output file, and has no scores")
    check_is_html(path := Path(output or Path(str(folder), REPORT)))
    with new_file(path, overwrite or output is None) as page:
        truth = truth or (folder and truth_beside(folder))
        scores = score(folder, truth, errors=True) if folder and truth else None
        facts = contents(result, result.track_table) | (scored(scores) if scores else {})
        packed = gzip.compress(json.dumps(facts, allow_nan=False).encode(), 6, mtime=0)
        text = page_text(result, facts=as_text(packed), frames="\n".join(pictures(result)))
        page.write_text(text, encoding="utf-8")
    return path


def page_text(result: Result, facts: str = "", frames: str = "") -> str:
    """Without facts, the page asks its server for them, and can edit."""
    title = "/".join(result.folder.absolute().parts[-2:]) if result.folder else "Cells"
    return Template(asset("page.html")).substitute(
        title=html.escape(printable(title)),
        verdict=_verdict_html(result.verdict) if result.verdict else "",
        connections="'none'" if facts else "'self'",
        style=asset("page.css"),
        script="\n".join(asset(f"{name}.js") for name in SCRIPTS),
        facts=facts,
        frames=frames,
    )


def check_is_html(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the name must end in .html")


def check_fits_a_page(result: Result) -> None:
    if len(result.tracking.frame) > MAX_DETECTIONS:
        raise InputError(f"a page shows at most {MAX_DETECTIONS:,} detections; export a table")


def _verdict_html(verdict: Verdict) -> str:
    words = html.escape(" ".join([*verdict.reasons, f"Next: {verdict.next_step}"]))
    words = re.sub("`(.+?)`", r"<code>\1</code>", words)
    return f'<p id="verdict" class="{verdict.level}"><b>{verdict.level}</b> {words}</p>'


def asset(name: str) -> str:
    return (files("ctc.review") / "assets" / name).read_text(encoding="utf-8")
