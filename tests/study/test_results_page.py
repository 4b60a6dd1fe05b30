import runpy
from pathlib import Path


def test_the_results_page_shows_the_stored_tables():
    report = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "studies" / "report.py"))
    page = report["PAGE"].read_text("utf-8")
    assert "<!-- table: published -->" in page
    assert report["rebuilt"](page) == page, "Run examples/studies/report.py."
