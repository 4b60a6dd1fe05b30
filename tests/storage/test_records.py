"""Records' names and fields are the file format, and so are listed in records.txt."""

import inspect
from pathlib import Path

from skgcl._estimators._state import FittedState
from skgcl._storage import MODEL_FILE
from skgcl._storage._records import all_records
from skgcl._utils.part import Part

LISTING = Path(__file__).with_name("records.txt")


def listing():
    lines = [
        f"format {MODEL_FILE.format}",
        f"(an embedder's state): {' '.join(FittedState._fields)}",
    ]
    for name, record in sorted(all_records().items()):
        restore = getattr(record.cls, "__skgcl_restore__", None)
        # The parameters of parts and estimators are in public_api.txt.
        if issubclass(record.cls, Part) or (
            hasattr(record.cls, "get_params") and record.build is record.cls
        ):
            function = restore or (lambda: None)
        else:
            function = (
                record.cls
                if "arguments" in inspect.signature(record.build).parameters
                else record.build
            )
        fields = inspect.signature(function).parameters.values()
        names = [
            f.name
            for f in fields
            if f.name != "self" and f.kind not in (f.VAR_KEYWORD, f.VAR_POSITIONAL)
        ]
        lines.append(f"{name}: {' '.join(names)}".strip())
    return "\n".join(lines) + "\n"


def test_no_record_changes_within_a_format():
    """For a change, raise the format, migrate the old form, and run this module."""
    assert listing() == LISTING.read_text()


if __name__ == "__main__":
    LISTING.write_text(listing())
