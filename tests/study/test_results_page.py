import runpy
from pathlib import Path


def test_the_results_page_shows_the_stored_tables():
    report = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "studies" / "report.py"))
    for page in (path.read_text("utf-8") for path in report["PAGES"]):
        assert "<!-- table: " in page
        assert report["rebuilt"](page) == page, "Run examples/studies/report.py."
