"""Every example in the README and the manual runs, with its searches and tests cut short."""

import re
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import animat
from animat.runs import task_files
from animat.simulation import scoring
from animat.studies import dispatch, studying, workers
from animat.workflows import analyses

ROOT = Path(__file__).parents[1]
# The first two have tests of their own, at full size. The third needs a GPU: see tests/gpu.
ELSEWHERE = {"tutorial", "dynamics", "gpu"}
PAGES = [
    p for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if p.stem not in ELSEWHERE
]
# Clusters and reproductions have tests of their own, in tests/studies and tests/papers.
NOT_HERE = re.compile("--scheduler|SLURMCluster|reproduce|--device|animat study examples/")


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def small(monkeypatch):
    def cut_short(module, name, place, most):
        whole = getattr(module, name)
        monkeypatch.setattr(
            module,
            name,
            lambda *a, **k: whole(*a[:place], min(a[place], most), *a[place + 1 :], **k),
        )

    monkeypatch.setattr("animat.search.Evolution.finished", property(lambda e: e.generation > 1))
    monkeypatch.setattr("animat.report.style.Exhibit.image", lambda *_: b"")
    monkeypatch.setattr("webbrowser.open", lambda *_, **__: True)
    monkeypatch.setattr(studying, "MOST_EXAMINED", 1)
    cut_short(scoring, "batches", 1, 8)
    cut_short(analyses, "agent", 2, 20)
    with ThreadPoolExecutor(1) as executor:
        monkeypatch.setattr(dispatch, "hired", lambda _, *rest: workers.hired(executor, *rest))
        yield


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.stem)
def test_the_examples_run(page, cli, small, learner):
    task_files.write_template(Path("my_task.py"))
    Path("cpg.ns").write_text("3 " + "1 " * 18)
    shutil.copytree(ROOT / "examples", "examples")
    if "animat new my_task.py" in page.read_text():
        Path("my_task.py").unlink()
    if "--out runs/first" not in page.read_text():
        animat.evolve("thermotaxis", out="runs/first", seed=1)
    names = {"animat": animat, "agent": learner}
    for language, text in blocks(page):
        if language == "python" and not NOT_HERE.search(text):
            exec(text, names)
        elif language == "toml" and (named := re.match(r"# (\S+\.toml)", text)):
            Path(named[1]).write_text(text)
        elif language == "toml":
            Path("part.toml").write_text(text)
            (animat.study if "[grid" in text else animat.evolve)("part.toml", out="runs/part")
        elif language == "json" and "animat-agent" in text:
            Path("shown.json").write_text(text)
            assert animat.Agent.load("shown.json").circuit.neurons
        elif language == "sh":
            for line in text.splitlines():
                if line.startswith("animat ") and not NOT_HERE.search(line):
                    result = cli(*shlex.split(line, comments=True)[1:])
                    assert result.returncode == 0, (line, result.stderr)


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda p: p.stem
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_api_page_has_every_public_name():
    text = (ROOT / "docs/api.md").read_text()
    assert [name for name in animat.__all__ if not re.search(rf"`{name}\b", text)] == []
