import doctest
from pathlib import Path

from animat import dynamics


def test_the_examples_run(tmp_path, monkeypatch):
    manual = Path(__file__).parents[2] / "docs/dynamics.md"
    monkeypatch.chdir(tmp_path)
    for results in doctest.testfile(str(manual), module_relative=False), doctest.testmod(dynamics):
        assert results.attempted and not results.failed
