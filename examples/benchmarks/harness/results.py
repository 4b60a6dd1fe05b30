"""The file of finished cells."""

import csv
from pathlib import Path
from typing import Any

from harness.plan import Cell

_FIGURES = ("seconds", "n_timed", "peak_mb", "weights", "valid", "test", "floor_seconds")
_COLUMNS = (*Cell._fields, "threads", "status", *_FIGURES)


class Results(dict[Cell, dict[str, Any]]):
    """Each cell's latest figures at one number of threads, from a CSV file that only grows."""

    def __init__(self, path: Path, threads: int) -> None:
        self.path, self.threads = path, threads
        lines = path.read_text("utf-8").splitlines() if path.exists() else []
        for row in csv.DictReader(lines):
            if int(row["threads"]) == threads:
                figures = {name: float(row[name]) for name in _FIGURES if row[name]}
                self[Cell(*map(row.get, Cell._fields))] = figures | {"status": row["status"]}

    def add(self, cell: Cell, figures: dict[str, Any]) -> None:
        """Record a cell, in place of any earlier figures."""
        self[cell] = figures
        with self.path.open("a", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, _COLUMNS)
            if file.tell() == 0:
                writer.writeheader()
            writer.writerow(cell._asdict() | figures | {"threads": self.threads})

    def is_finished(self, cell: Cell) -> bool:
        """Tell whether a cell has figures or went over a limit. Errors are worth another try."""
        return cell in self and self[cell]["status"].startswith(("ok", "over"))

    def measured(self, part: str) -> dict[Cell, dict[str, Any]]:
        """Return the cells of a part that have figures."""
        return {cell: row for cell, row in self.items() if cell.part == part and "seconds" in row}

    def first_to_reach(self, valid: float) -> Cell | None:
        """Return skgcl's fit with the fewest epochs among those with this validation accuracy."""
        fits = self.measured("accuracy").items()
        good = [cell for cell, row in fits if cell.library == "skgcl" and row["valid"] >= valid]
        return min(good, key=lambda cell: int(cell.variant), default=None)
