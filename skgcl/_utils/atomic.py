"""Changes that happen whole or not at all."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` if the block succeeds."""
    final = Path(path).resolve()  # Through a link, which is to stay one.
    if not final.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist. Create it first.")
    if final.exists() and not final.is_file():
        raise ValueError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    # It ends as the final name does, since writers choose a format by the suffix.
    temporary = final.with_name(f".{secrets.token_hex(4)}.{Path(path).name}")
    try:
        with naming(path):
            if final.exists():  # Private until it is whole, since the old one may be.
                temporary.touch(0o600, exist_ok=False)
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if final.exists():
                _copy_access(final, temporary)
            temporary.replace(final)
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put a file's name into the errors of its disk, which name none or a temporary one."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise OSError(f"Cannot write {path}: {error}. Check that its disk has room.") from error
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error


def _copy_access(old: Path, new: Path) -> None:
    before = old.stat()
    mode = stat.S_IMODE(before.st_mode)
    if new.stat().st_uid != before.st_uid:
        with suppress(PermissionError):
            shutil.chown(new, before.st_uid)
    if new.stat().st_gid != before.st_gid:
        try:
            shutil.chown(new, group=before.st_gid)
        except PermissionError:  # Another group must not inherit the rights.
            mode &= ~stat.S_IRWXG
    new.chmod(mode)


@contextmanager
def atomic_update(owner: object) -> Iterator[None]:
    """Put an object's attributes back if the block fails."""
    before = vars(owner).copy()
    try:
        yield
    except BaseException:
        vars(owner).clear()
        vars(owner).update(before)
        raise
