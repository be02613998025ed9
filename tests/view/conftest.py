import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import animat

BROWSERS = "chromium", "chromium-browser", "google-chrome"


@pytest.fixture(scope="session")
def learner_view(learner, tmp_path_factory):
    return animat.view(learner, out=tmp_path_factory.mktemp("view"))


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        stop = pytest.fail if os.environ.get("ANIMAT_REQUIRE_BROWSER") else pytest.skip
        stop(f"none of {BROWSERS} is on the PATH")
    with sync_playwright() as playwright:
        # With no graphics card, WebGL is drawn in software.
        yield playwright.chromium.launch(executable_path=path, args=["--enable-unsafe-swiftshader"])


@pytest.fixture(scope="module")
def visit(browser):
    """Opens a file with the network off. `problems` gathers its errors, and what it asks for."""

    def visit(path):
        page = browser.new_page(offline=True, reduced_motion="reduce")
        page.problems = problems = []
        page.on("console", lambda entry: entry.type == "error" and problems.append(entry.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("request", lambda asked: asked.url != path.as_uri() and problems.append(asked.url))
        page.goto(path.as_uri())
        page.frames[-1].wait_for_selector("body[data-ready]", timeout=60_000)
        return page

    return visit
