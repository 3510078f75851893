"""Builds the upload: results, and the software that makes them again."""

import re
import shlex
import stat
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from ctc.atomic import new_file
from ctc.datasets import BORDERS
from ctc.errors import InputError
from ctc.evaluate.validation import validate
from ctc.paths import absolute
from ctc.recipe import recipe_text, with_weights
from ctc.results.folders import find_results
from ctc.results.loading import is_corrected
from ctc.results.names import TRACK_TABLE, mask_files
from ctc.results.record import Record, digest, read_record
from ctc.rules import refuse
from ctc.track.costs import SHIPPED_LINKER

SUFFIXES = ("-GT", "-ST", "-GT+ST", "-allGT", "-allST", "-allGT+allST")
UNIX = 3  # in a zip file's numbering of systems
PACKAGE = Path(__file__).parents[1]
# The entry scripts run on a CPU as they are. `setup.sh gpu` adds these.
FOR_A_GPU = {"torch", "timm", "segmentation-models-pytorch"}
# `ctc run` and `ctc link` do without these.
UNUSED = {"geff", "geff-spec", "matplotlib", "pandas", "roifile", "tomlkit", "zarr"}
UNUSED |= {"czifile", "liffile", "starlette", "uvicorn"}

Entry = tuple[str, Path | str]  # a name in the archive, and the file or text to go there


def package(
    *folders: Path | str, output: Path | str = "submission.zip", overwrite: bool = False
) -> Path:
    """Packs the results in `folders`, each with the recipe and the weights that made it."""
    output = Path(output)
    if output.suffix.lower() != ".zip":
        raise InputError(f"{output}: the name must end in .zip")
    results = {absolute(r) for folder in folders or ["."] for r in find_results(Path(folder))}
    if len({result.parts[-2:] for result in results}) < len(results):
        raise InputError("two results have the same dataset and name; package one of them")
    with new_file(output, overwrite) as path:
        entries = dict(entry for result in sorted(results) for entry in _entries(result))
        refuse([fault for result in sorted(results) for fault in validate(result)])
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in (entries | dict(_software())).items():
                data = content.read_bytes() if isinstance(content, Path) else content
                archive.writestr(_unix_member(name), data, zipfile.ZIP_DEFLATED)
    return output


def _unix_member(name: str) -> zipfile.ZipInfo:
    """Scripts keep their run bit, whichever system packs them."""
    member = zipfile.ZipInfo(name)
    member.create_system = UNIX  # unzip heeds the mode only then
    member.external_attr = (stat.S_IFREG | (0o755 if name.endswith(".sh") else 0o644)) << 16
    return member


def _entries(result: Path) -> Iterator[Entry]:
    dataset, match = result.parent.name, re.fullmatch(r"(0[12])_RES(.*)", result.name)
    if dataset not in BORDERS or not match or match[2] not in ("", *SUFFIXES):
        raise InputError(
            f"{result}: an entry is DATASET/01_RES or 02_RES, for one of the challenge's datasets, "
            f"and may end in {', '.join(SUFFIXES)}"
        )
    if is_corrected(result):
        raise InputError(
            f"{result}: a person has corrected it, and an entry is what its scripts make; run "
            "again into another folder"
        )
    record, (number, suffix) = read_record(result), match.groups()
    source = number if record and record.command == "run" else f"{number}_ERR_SEG"
    if not (record and record.input and record.input.parts[-2:] == (dataset, source)):
        raise InputError(
            f"{result}: was not made by `ctc run {dataset}/{number}` or `ctc link "
            f"{dataset}/{number}_ERR_SEG`, so no script could make it again"
        )
    for path in [result / TRACK_TABLE, *mask_files(result)]:
        yield f"{dataset}/{result.name}/{path.name}", path
    name = f"{dataset}-{number}{suffix}"
    yield from _model(result, record, name)
    words = [record.command, f"../{dataset}/{source}", "-o", f"../{dataset}/{result.name}"]
    words += ["--model", f"models/{name}.toml", "--repair"]
    if record.command == "link" and record.images:
        words += ["--images", f"../{dataset}/{number}"]
    yield f"SW/{name}.sh", _template("entry.sh").replace("ARGUMENTS", shlex.join(words))


def _model(result: Path, record: Record, name: str) -> Iterator[Entry]:
    recipe, packed = record.recipe, {}
    files = {"network": recipe.weights, "linker": recipe.track.weights or SHIPPED_LINKER}
    for part, path in files.items():
        if path and part in record.digests:
            if digest([path]) != record.digests[part]:
                raise InputError(f"{path}: has changed since it made {result}")
            packed[part] = Path(f"{part}-{record.digests[part][:8]}.safetensors")
            yield f"SW/models/{packed[part]}", path
    own = with_weights(recipe, packed.get("network"), packed["linker"])
    yield f"SW/models/{name}.toml", recipe_text(own)


def _software() -> Iterator[Entry]:
    for pattern in ("*.py", "*.pyi", "*.onnx", "*.json"):
        for path in PACKAGE.rglob(pattern):
            yield f"SW/ctc/{path.relative_to(PACKAGE).as_posix()}", path
    yield "SW/setup.sh", _template("setup.sh")
    required = [each for each in metadata.requires("dmnet-ctc") or [] if "extra" not in each]
    names = {re.split(r"[^\w-]", each)[0] for each in required} - UNUSED
    yield "SW/requirements.txt", "".join(map(_pinned, sorted(names - FOR_A_GPU)))
    yield "SW/requirements-gpu.txt", "".join(map(_pinned, sorted(FOR_A_GPU)))


def _pinned(name: str) -> str:
    """A line for pip, with the version that is installed. Only a GPU needs torch to be."""
    try:
        version = metadata.version(name).partition("+")[0]  # without a build's tag, such as +cpu
    except metadata.PackageNotFoundError:
        return f"{name}\n"
    return f"{name}=={version}\n"


def _template(name: str) -> str:
    return (Path(__file__).with_name("scripts") / name).read_text(encoding="utf-8")
