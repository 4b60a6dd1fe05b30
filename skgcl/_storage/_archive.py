"""Nested values and arrays in one safetensors file, with no pickle."""

import json
import os
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from skgcl._utils.atomic import atomic_write
from skgcl._version import __version__
from skgcl.exceptions import UnreadableFileError

# Parsed JSON takes up to 30 times its size.
_MAX_HEADER_BYTES = 32 * 2**20

Builders = Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class Call:
    """An object, as the name of what builds it and the arguments for that."""

    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Archive:
    """One kind of file, and the newest format of it that this version knows."""

    kind: str
    format: int
    typed_since: int
    """The first format whose checksum covers the tensors' types and shapes."""

    def write(self, path: str | os.PathLike[str], content: Any) -> None:
        """Store numbers, text, arrays, tensors and calls, nested in lists, tuples and dicts."""
        tensors: dict[str, Tensor] = {}
        text = json.dumps(_flatten(content, tensors), separators=(",", ":"))
        metadata = {
            "skgcl_kind": self.kind,
            "skgcl_format": str(self.format),
            "skgcl_version": __version__,
            "torch_version": str(torch.__version__),
            "checksum": _checksum(text, tensors, self.format),
            "content": text,
        }
        stored = safetensors.torch.save(tensors, metadata)
        if (size := _header_size(stored)) > _MAX_HEADER_BYTES:
            raise ValueError(
                f"Cannot write {path}: its names and history take {size} bytes, and the limit is "
                f"{_MAX_HEADER_BYTES}. Use fewer sparse features, or store it with joblib."
            )
        with atomic_write(path) as temporary:
            temporary.write_bytes(stored)

    def read(
        self,
        path: str | os.PathLike[str],
        builders: Callable[[int], Builders],
        expected: type,
    ) -> Any:
        """Return what was stored, with each call made. Only its format's builders can be called."""
        metadata, tensors = self._open(path)
        known = builders(int(metadata["skgcl_format"]))
        try:
            content = _rebuild(json.loads(metadata["content"]), tensors, known)
        except (ImportError, MemoryError, UnreadableFileError, Warning):
            raise
        except Exception as error:  # Whatever a library makes of nonsense.
            raise self._refusal(
                path, f"its content is not valid ({type(error).__name__}: {error!s:.300})"
            ) from error
        if not isinstance(content, expected):
            raise self._refusal(path, f"its content is not valid, being a {type(content).__name__}")
        return content

    def is_kind_of(self, path: str | os.PathLike[str]) -> bool:
        """Tell whether a file says that it is of this kind."""
        with Path(path).open("rb") as file:
            start = file.read(9)
        if not start.endswith(b"{") or _header_size(start) > _MAX_HEADER_BYTES:
            return False
        with (
            suppress(safetensors.SafetensorError),
            safetensors.safe_open(os.fspath(path), "pt") as opened,
        ):
            return (opened.metadata() or {}).get("skgcl_kind") == self.kind
        return False

    def _open(self, path: str | os.PathLike[str]) -> tuple[dict[str, str], dict[str, Tensor]]:
        with Path(path).open("rb") as file:
            start = file.read(9)
        if not start.endswith(b"{"):
            advice = "A pickle needs joblib.load, and a compressed file unpacking"
            raise self._refusal(
                path, f"it is no safetensors file. {advice if start else 'It is empty'}"
            )
        if (size := _header_size(start)) > _MAX_HEADER_BYTES:
            raise self._refusal(path, f"its header of {size} bytes exceeds {_MAX_HEADER_BYTES}")
        try:
            with safetensors.safe_open(os.fspath(path), "pt") as file:
                metadata = file.metadata() or {}
                self._check_kind(path, metadata)
                # Copied, since the file is mapped and may be replaced.
                tensors = {key: file.get_tensor(key).clone() for key in list(file.keys())}
        except safetensors.SafetensorError as error:
            raise self._refusal(path, f"it is cut short or damaged ({error})") from None
        number = int(metadata["skgcl_format"])
        typed_format = number if number >= self.typed_since else None
        if metadata.get("checksum") != _checksum(
            metadata.get("content", ""), tensors, typed_format
        ):
            raise self._refusal(path, "it is damaged, since its checksum does not match")
        return metadata, tensors

    def _check_kind(self, path: str | os.PathLike[str], metadata: dict[str, str]) -> None:
        number = metadata.get("skgcl_format", "")
        if (kind := metadata.get("skgcl_kind")) != self.kind or not number.isdecimal():
            other = "other tensors" if kind in (None, self.kind) else f"a {kind:.30}"
            raise self._refusal(path, f"it holds {other}")
        if int(number) > self.format:
            raise UnreadableFileError(
                f"{path} has format {number}, from the newer skgcl {metadata.get('skgcl_version')}"
                f", and skgcl {__version__} reads formats up to {self.format}. Upgrade skgcl."
            )

    def _refusal(self, path: str | os.PathLike[str], cause: str) -> UnreadableFileError:
        return UnreadableFileError(
            f"Cannot open {path} as an skgcl {self.kind}: {cause}. Replace it by a whole copy of "
            "a file that skgcl wrote."
        )


def _header_size(stored: bytes) -> int:
    return int.from_bytes(stored[:8], "little")


def _checksum(text: str, tensors: dict[str, Tensor], typed_format: int | None) -> str:
    if typed_format is not None:
        layout = [[key, str(tensors[key].dtype), tensors[key].shape] for key in sorted(tensors)]
        text += json.dumps([typed_format, layout])
    checksum = zlib.crc32(text.encode())
    for key in sorted(tensors):
        checksum = zlib.crc32(_bytes_of(tensors[key]), checksum)
    return f"{checksum:08x}"


def _bytes_of(tensor: Tensor) -> bytes:
    return tensor.flatten().view(torch.uint8).numpy().tobytes() if tensor.numel() else b""


def _flatten(value: object, tensors: dict[str, Tensor]) -> Any:
    """Return what JSON can hold, moving arrays into `tensors`. A key with "$" marks a type."""
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case np.ndarray():
            tensors[key := str(len(tensors))] = torch.from_numpy(value.copy())
            return {"$array": key}
        case Tensor():
            # Cloned, since safetensors refuses tensors that share memory.
            tensors[key := str(len(tensors))] = value.detach().cpu().contiguous().clone()
            return {"$tensor": key}
        case Call(name, arguments):
            return {"$call": name, "with": _flatten(arguments, tensors)}
        case list():
            return [_flatten(item, tensors) for item in value]
        case tuple():
            return {"$tuple": _flatten(list(value), tensors)}
        case dict() if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: _flatten(item, tensors) for key, item in value.items()}
        case dict():
            return {"$pairs": _flatten([list(pair) for pair in value.items()], tensors)}
    raise TypeError(f"A {type(value).__name__} cannot be stored without pickle.")


def _rebuild(stored: Any, tensors: dict[str, Tensor], builders: Builders) -> Any:
    def rebuild(value: object) -> Any:
        match value:
            case list():
                return list(map(rebuild, value))
            case {"$tensor": key}:
                return tensors[key]
            case {"$array": key}:
                return tensors[key].numpy()
            case {"$call": name, "with": arguments}:
                return builders[name](**rebuild(arguments))
            case {"$tuple": items}:
                return tuple(rebuild(items))
            case {"$pairs": pairs}:
                return dict(rebuild(pairs))
            case dict():
                return {key: rebuild(item) for key, item in value.items()}
        return value

    return rebuild(stored)
