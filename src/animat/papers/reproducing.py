"""`reproduce`: a paper's runs, figures and claims, in one folder."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from animat.errors import InputError, unknown
from animat.papers import damoulas2005, izquierdo2007
from animat.papers.claims import Claims, Request
from animat.report.page import Page, Table, as_csv
from animat.runs import files, folder
from animat.runs.files import PathLike
from animat.settings import checked_seed
from animat.simulation.device import on_device
from animat.studies.plan import PARTS
from animat.tasks import Thermotaxis, Valency

FORMAT, VERSION, RECORD = "animat-reproduction", 1, "reproduction.json"
PAPERS = {
    "izquierdo2007": ("Izquierdo & Harvey (2007)", izquierdo2007.reproduce, Thermotaxis),
    "damoulas2005": ("Damoulas et al. (2005)", damoulas2005.reproduce, Valency),
}


def reproduce(
    paper: str,
    *,
    out: PathLike,
    quick: bool = False,
    seed: int = 1000,
    scheduler: Any = None,
    threads: int | None = None,
    device: str | None = None,
    progress: bool | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Claims:
    """Redoes a paper's experiments, or what is left of them in `out`, and measures its claims.

    `settings` change every run, or the number of `seeds`, and the verdicts then say so.
    """
    if (name := str(paper).strip().lower()) not in PAPERS:
        raise unknown("reproduction called", paper, PAPERS)
    title, carry_out, task = PAPERS[name]
    path, changes = Path(out).expanduser(), dict(settings or {})
    request = Request(path, quick, checked_seed(seed), changes, scheduler, threads, progress)
    for key in changes.keys() & {"seed", *PARTS} - {"seeds"}:
        raise InputError(f"A reproduction sets {key} itself. To choose it, write a study.")
    with on_device(device, task()), folder.claimed(path, RECORD, FORMAT, VERSION) as record:
        folder.require_same(path, record, {"paper": name, "quick": quick, "seed": request.seed})
        files.write_json(path / RECORD, record)
        claims, evidence = carry_out(request)
        claims = replace(claims, changes=changes)
        files.write(path / "claims.csv", as_csv(claims.table()))
        table = Table("The claims", "Figures have 95% intervals.", claims.rows())
        page = Page(f"animat reproduce: {title}", claims.summary, claims.notes, [table, *evidence])
        page.save(path, record.get("figures", []))
        files.write_json(path / RECORD, record | {"figures": list(page.figures)})
    return claims
