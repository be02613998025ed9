"""The commands. Each is a few lines over a workflow."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from animat.cli import options as o

app = typer.Typer(
    help="Evolve small agents that learn, and explain how they do it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command()
def evolve(
    source: Annotated[
        str,
        typer.Argument(metavar="TASK", help="A built-in name, FILE.py, config.toml or run folder."),
    ],
    out: o.Out = None,
    seed: o.Seed = None,
    neurons: o.Neurons = None,
    generations: o.Generations = None,
    lifetimes: o.Lifetimes = None,
    set_: o.Set = None,
    paper: o.Paper = False,
    task: o.TaskName = None,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    json: o.Json = False,
) -> None:
    """Evolve an agent, test it and write a run folder.

    Repeating the command resumes the run, and a larger --generations extends it.
    """
    from animat.runs import folder
    from animat.runs.config import configure
    from animat.workflows.evolving import evolve_config

    named = {"seed": seed, "neurons": neurons, "generations": generations, "lifetimes": lifetimes}
    with o.quiet_stdout():
        config = configure(source, o.changes(set_, **named), paper, task)
        out = folder.chosen(source, out) or config.default_folder()
        run = evolve_config(config, out, threads, progress=True, device=device)
    o.show(run, json, f"Report: {out / 'report.html'}")


@app.command()
def test(
    agent: o.AgentName,
    lifetimes: o.Lifetimes = None,
    seed: o.Seed = None,
    protocol: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Run only this protocol; see `animat tasks`. Repeatable."
        ),
    ] = None,
    set_: o.Set = None,
    task: o.TaskName = None,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    json: o.Json = False,
) -> None:
    """Score an agent on fresh lifetimes, with confidence intervals."""
    from animat.runs.agent import Agent
    from animat.workflows import testing

    with o.quiet_stdout():
        scores = testing.test(
            Agent.load(agent, task),
            lifetimes=lifetimes,
            seed=seed or 0,
            protocols=protocol,
            threads=threads,
            device=device,
            progress=True,
            settings=o.changes(set_),
        )
    o.show(scores, json)


@app.command()
def dissect(
    agent: o.AgentName,
    out: o.Out = None,
    lifetimes: o.Lifetimes = None,
    seed: o.Seed = None,
    set_: o.Set = None,
    task: o.TaskName = None,
    threads: o.Threads = None,
    json: o.Json = False,
) -> None:
    """Explain an agent: experiments, dynamics and its state machine."""
    from animat.runs import folder
    from animat.workflows import dissecting

    with o.quiet_stdout():
        subject = dissecting.subject_of(agent, task, o.changes(set_))
        out = out or folder.beside(Path(agent), subject, "dissection")
        chosen = o.changes(None, lifetimes=lifetimes, seed=seed)
        findings = dissecting.dissect(subject, out=out, threads=threads, progress=True, **chosen)
    o.show(findings, json, f"Report: {out / 'report.html'}")


@app.command()
def view(
    agent: o.AgentName,
    out: o.Out = None,
    lifetimes: Annotated[int, typer.Option(metavar="N", help="Lifetimes to switch between.")] = 3,
    seed: o.Seed = None,
    set_: o.Set = None,
    task: o.TaskName = None,
    gif: Annotated[bool, typer.Option("--gif", help="Write view.gif as well.")] = False,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
    threads: o.Threads = None,
    json: o.Json = False,
) -> None:
    """Watch an agent live and think, on an interactive page."""
    import webbrowser

    from animat.runs import folder
    from animat.workflows import viewing

    with o.quiet_stdout():
        cast = viewing.cast_of(agent, task, o.changes(set_))
        out = out or folder.beside(Path(agent), cast.agent, "view")
        shown = viewing.view(
            cast,
            out=out,
            lifetimes=lifetimes,
            seed=seed or 0,
            gif=gif,
            threads=threads,
            progress=True,
        )
    o.show(shown, json, *(f"Wrote {path}" for path in shown.files))
    if not (no_open or json):
        webbrowser.open(shown.files[0].resolve().as_uri())


@app.command()
def study(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.toml", help="A grid of settings, and seeds.")
    ],
    out: o.Out = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="How many seeds to run.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The first seed.")] = None,
    neurons: o.Neurons = None,
    generations: o.Generations = None,
    lifetimes: o.Lifetimes = None,
    set_: o.Set = None,
    paper: o.Paper = False,
    scheduler: o.Scheduler = None,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    json: o.Json = False,
) -> None:
    """Run a grid of settings by seeds, and compare the conditions.

    Repeating the command finishes what is unfinished, and runs only seeds that are new.
    """
    from animat.studies import studying

    named = {"neurons": neurons, "generations": generations, "lifetimes": lifetimes}
    changes = o.changes(set_, seeds=seeds, first_seed=seed, paper=paper or None, **named)
    out = out or Path("runs", file.stem)
    with o.quiet_stdout():
        result = studying.run_study(
            file, changes, out, scheduler, threads, progress=True, device=device
        )
    o.show(result, json, f"Report: {out / 'report.html'}")
    if result.failed:
        raise typer.Exit(1)


@app.command()
def reproduce(
    paper: Annotated[str, typer.Argument(metavar="PAPER", help="izquierdo2007 or damoulas2005.")],
    out: o.Out = None,
    quick: Annotated[bool, typer.Option("--quick", help="A small version.")] = False,
    seed: Annotated[int, typer.Option(metavar="N", help="The first seed.")] = 1000,
    set_: o.Set = None,
    scheduler: o.Scheduler = None,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    json: o.Json = False,
) -> None:
    """Redo a paper's experiments, and measure each of its claims. Repeat it to resume."""
    from animat.papers import reproducing
    from animat.runs.config import short_code

    changes = o.changes(set_)
    code = f"-{short_code(changes)}" if changes else ""
    out = out or Path("runs", f"{paper.lower()}{'-quick' * quick}-seed{seed}{code}")
    claims = reproducing.reproduce(
        paper,
        out=out,
        scheduler=scheduler,
        threads=threads,
        device=device,
        progress=True,
        quick=quick,
        seed=seed,
        settings=changes,
    )
    o.show(claims, json, f"\nReport: {out / 'report.html'}")


@app.command()
def tasks(
    task: Annotated[
        str | None, typer.Argument(metavar="[TASK]", help="List every setting of this one.")
    ] = None,
    json: o.Json = False,
) -> None:
    """List the tasks, with their settings and defaults."""
    from animat.workflows.catalogue import Catalogue

    with o.quiet_stdout():
        catalogue = Catalogue(task)
    o.show(catalogue, json)


@app.command()
def new(path: Annotated[Path, typer.Argument(metavar="FILE.py")]) -> None:
    """Write a small working task, as the starting point for your own."""
    from animat.runs.task_files import write_template

    write_template(path)
    print(f"Wrote {path}. Edit it, or evolve it as it is: animat evolve {shlex.quote(str(path))}")


@app.command()
def export(
    agent: o.AgentName,
    path: Annotated[Path, typer.Argument(metavar="FILE", help="Ends in .ns, .ode or .json.")],
    task: o.TaskName = None,
) -> None:
    """Write a circuit in Beer's format, for XPPAUT, or as an agent file."""
    from animat.workflows.exporting import export

    with o.quiet_stdout():
        written = export(agent, path, task)
    print("Wrote", " and ".join(map(str, written)))
