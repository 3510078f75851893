"""Gets a dataset from the challenge's site."""

import errno
import shutil
import zipfile
import zlib
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.request import urlopen

from ctc.atomic import SCRATCH_PREFIX, scratch_for
from ctc.datasets import BORDERS
from ctc.errors import InputError
from ctc.progress import bar, log

SITE = "https://data.celltrackingchallenge.net"
CONDITIONS = (
    "Conditions of use (in full at https://celltrackingchallenge.net/datasets/): cite the "
    "challenge's Nature Methods paper. Taking part in the challenge needs no consent. Other public "
    "scientific use, and commercial use, need the organisers' permission. Copying the data or its "
    "annotation to others is forbidden."
)
MAX_BYTES = 100 * 10**9  # packed or unpacked
TIMEOUT_SECONDS = 60


def download(
    name: str, parent: Path | str | None = None, *, test: bool = False, site: str | None = None
) -> Path:
    """Unpacks a dataset as `parent/name`, or its test sequences as `parent/test/name`.

    By default `parent` is the clone that the current folder is in, or else the current folder.
    """
    dataset = _dataset_named(name)
    top = Path(parent or _where_scripts_look())
    target = top / "test" / dataset if test else top / dataset
    if target.exists() and not _is_empty_folder(target):
        raise InputError(f"{target}: is already there; move it away to get a new copy")
    log.warning(CONDITIONS)
    url = f"{(site or SITE).rstrip('/')}/{'test' if test else 'training'}-datasets/{dataset}.zip"
    real = target.resolve()  # a link may lead to another disk, which is the one with the room
    existing = next(folder for folder in (real, *real.parents) if folder.exists())
    with scratch_for(target, existing) as scratch:
        _fetch(url, archive := scratch / "archive.zip")
        _unpack(url, archive, unpacked := scratch / dataset)
        if existing == real:
            for part in sorted(unpacked.iterdir()):
                part.rename(real / part.name)
        else:
            real.parent.mkdir(parents=True, exist_ok=True)
            unpacked.rename(real)
    return target


def _dataset_named(name: str) -> str:
    known = {dataset.lower(): dataset for dataset in BORDERS}
    if dataset := known.get(name.lower().removesuffix(".zip")):
        return dataset
    raise InputError(f"{name}: not one of {', '.join(BORDERS)}")


def _is_empty_folder(path: Path) -> bool:
    """What a killed download left does not count."""
    return path.is_dir() and all(each.name.startswith(SCRATCH_PREFIX) for each in path.iterdir())


def _where_scripts_look() -> Path:
    here = Path.cwd()
    return next((f for f in (here, *here.parents) if (f / "SW/run-sequence.sh").is_file()), here)


def _fetch(url: str, archive: Path) -> None:
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response, archive.open("wb") as file:
            size = int(response.headers.get("Content-Length", 0))
            with bar("downloading", size // 2**20, "MB") as shown:
                while chunk := response.read(2**20):
                    file.write(chunk)
                    _check_room(url, max(size, file.tell()), None)
                    shown.update()
            if file.tell() < size:
                raise HTTPException(f"it ended after {file.tell():,} of {size:,} bytes")
    except InputError:
        raise
    except (OSError, ValueError, HTTPException) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise  # the disk's fault, not the site's
        raise InputError(f"{url}: the download failed ({error}); nothing was kept") from error


def _unpack(url: str, archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as packed:
            members = [m for m in packed.infolist() if not m.filename.startswith("__MACOSX/")]
            for member in members:
                parts = PurePosixPath(member.filename).parts
                if parts[:1] != (folder.name,) or ".." in parts:
                    raise InputError(f"{url}: holds {member.filename!r}, outside {folder.name}/")
            _check_room(url, sum(member.file_size for member in members), archive.parent)
            packed.extractall(folder.parent, members)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{url}: not a sound zip archive ({error}); nothing was kept") from error
    if not (folder / "01").is_dir():
        raise InputError(f"{url}: holds no {folder.name}/01")


def _check_room(url: str, size: int, disk: Path | None) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{url}: is over the limit of {MAX_BYTES // 10**9} GB")
    if disk and size > shutil.disk_usage(disk).free:
        raise InputError(f"{url}: unpacks to {size / 10**9:.1f} GB, more than the disk has free")
