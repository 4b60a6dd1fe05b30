"""Changes that happen whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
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
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)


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
