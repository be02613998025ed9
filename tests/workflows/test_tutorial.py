import re
import shlex
from pathlib import Path

import animat

ROOT = Path(__file__).parents[2]


def test_the_tutorial_runs_as_written(cli):
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    task, commands, question = blocks
    Path("worm.py").write_text(task)
    results = [cli(*shlex.split(line)[1:]) for line in commands.splitlines()]
    assert [result.returncode for result in results] == [0, 0, 0]
    assert "It meets the goals" in results[0].stdout
    assert Path("runs/worm-dissected/report.html").exists()
    exec(question, {})


def test_the_example_task_evolves():
    assert animat.evolve(ROOT / "examples/battery.py").found
