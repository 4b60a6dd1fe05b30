"""Where a data set's files belong, and how they get there."""

import shutil
import tempfile
import zipfile
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.request import urlopen

from tqdm.auto import tqdm

_TIMEOUT = 30  # Seconds that a server may stay silent.


class OptionError(ValueError):
    """A reader's complaint about the caller's options, and not about the files."""


class Source(NamedTuple):
    """A data set: its files, and the function that reads their folder."""

    family: str
    name: str
    credit: str
    folder: str
    # The URL of each needed file. A zip archive's one top folder stands for `folder`.
    files: dict[str, str]
    # Returns X, y and metric, and whatever else the data set has.
    read: Callable[..., dict[str, Any]]
    options: tuple[str, ...] = ()


def find(path: Path) -> Path | None:
    """Return this file if it exists, or a table's compressed form, which pandas reads as well."""
    endings = ("", ".gz", ".xz") if path.suffix in (".csv", ".txt") else ("",)
    forms = (path.with_name(path.name + ending) for ending in endings)
    return next((form for form in forms if form.is_file()), None)


def fetch(source: Source, home: Path, download_if_missing: bool) -> Path:
    """Return the folder with all of a source's files, or say how to fill it."""
    folder = home / source.folder
    if not (missing := _missing(source, folder)):
        return folder
    cause, error = "download_if_missing is False", None
    if download_if_missing:
        try:
            for url in dict.fromkeys(missing.values()):
                _install(url, folder, source)
            cause = "the download did not hold them"
        except (OSError, HTTPException, zipfile.BadZipFile) as failure:
            cause, error = f"the download failed ({failure})", failure
            if isinstance(failure, HTTPError):
                failure.close()  # It holds the connection open.
        if not (missing := _missing(source, folder)):
            return folder
    steps = "\n".join(_instruction(url, missing, folder) for url in dict.fromkeys(missing.values()))
    raise FileNotFoundError(
        f"{source.name} lacks files under {home}, and {cause}. Pass the data_home that has them, "
        f"or put them in place:\n{steps}"
    ) from error


def _missing(source: Source, folder: Path) -> dict[str, str]:
    return {name: url for name, url in source.files.items() if find(folder / name) is None}


def _instruction(url: str, missing: dict[str, str], folder: Path) -> str:
    if not url.endswith(".zip"):
        return f"  save {url} as {folder / url.rpartition('/')[2]}"
    names = ", ".join(missing)
    return f"  unzip {url} and move what its top folder holds into {folder}, to give {names}"


def _install(url: str, folder: Path, source: Source) -> None:
    """Download and unpack aside, so that no half-written file ever has its final name."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    with tempfile.TemporaryDirectory(prefix=".download-", dir=nearest) as scratch:
        root = Path(scratch)
        _download(url, file := root / url.rpartition("/")[2])
        _check_hash(file)
        if file.suffix == ".zip":
            with zipfile.ZipFile(file) as archive:
                archive.extractall(root / "unpacked")
            paths = (path.relative_to(root) for path in root.glob("unpacked/*/**/*"))
            arrived = {"/".join(path.parts[2:]): root / path for path in paths}
        else:
            arrived = {file.name: file}
        # The needed files go last, so that once they are there, the optional ones are too.
        for name in sorted(arrived, key=lambda name: name in source.files):
            if arrived[name].is_file():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                arrived[name].replace(folder / name)


def _download(url: str, path: Path) -> None:
    with urlopen(url, timeout=_TIMEOUT) as response, path.open("wb") as file:
        size = response.length
        with tqdm.wrapattr(file, "write", size, desc=path.name, delay=2, disable=None) as counted:
            shutil.copyfileobj(response, counted)
        if size is not None and file.tell() < size:
            raise ConnectionError(f"{url} ended after {file.tell()} of {size} bytes")


def _check_hash(file: Path) -> None:
    """Refuse a download that is not the file which was published, where its hash is known."""
    import pooch

    known = pooch.create(file.parent, "")
    known.load_registry(Path(__file__).with_name("sha256.txt"))
    if (expected := known.registry.get(file.name)) and pooch.file_hash(str(file)) != expected:
        raise ConnectionError(f"{file.name} is damaged or changed: its SHA-256 is not {expected}")
