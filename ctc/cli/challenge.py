"""`ctc download` and `ctc package`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ctc
from ctc.cli import options


def download(
    name: Annotated[str, Argument(help="A dataset, such as Fluo-N2DL-HeLa.")],
    parent: Annotated[
        Path | None,
        Option("-o", "--output", help="Where to. Default: the clone's top, or the current folder."),
    ] = None,
    test: Annotated[bool, Option("--test", help="The test sequences, into test/NAME.")] = False,
    site: Annotated[str | None, Option(metavar="URL", help="Default: the challenge's.")] = None,
) -> None:
    """Get a dataset from the challenge's site, under its conditions of use."""
    print(ctc.download(name, parent, test=test, site=site))


def package(
    folders: Annotated[
        list[Path] | None,
        Argument(help="Results, datasets or folders of datasets. Default: the current folder."),
    ] = None,
    output: Annotated[Path, Option("-o", "--output")] = Path("submission.zip"),
    overwrite: options.Overwrite = False,
) -> None:
    """Build the upload: validated results, and an SW/ folder that makes them again."""
    print(ctc.package(*folders or [], output=output, overwrite=overwrite))
