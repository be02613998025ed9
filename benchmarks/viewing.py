"""Times writing the interactive page, and opening it. It needs `chromium` on the PATH."""

import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright
from sizes import measured

MARKS = "performance.getEntriesByType('mark').map(mark => [mark.name, mark.startTime])"


def opening(playwright, path):
    """Milliseconds to each of the page's marks, in a new browser that draws WebGL in software."""
    options = {"executable_path": shutil.which("chromium"), "args": ["--enable-unsafe-swiftshader"]}
    with playwright.chromium.launch(**options) as browser:
        page = browser.new_page(offline=True)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return dict(page.evaluate(MARKS))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        words = "-m", "animat", "view", "learner-4", "--no-open", "--out", "view"
        seconds, path = measured(words, folder)[0], Path(folder, "view/view.html")
        print(f"written in {seconds:.1f} s: {path.stat().st_size / 1e6:.1f} MB")
        openings = [opening(playwright, path) for _ in range(5)]
    for mark in openings[0]:
        print(f"{mark}: {statistics.median(each[mark] for each in openings) / 1000:.2f} s")
