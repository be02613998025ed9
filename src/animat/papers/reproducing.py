"""`reproduce`: a paper's runs, figures and claims, in one folder."""

from pathlib import Path
from typing import Any

from animat.errors import InputError, unknown
from animat.papers import damoulas2005, izquierdo2007
from animat.papers.claims import Claims, Request
from animat.report.page import Page, Table, as_csv
from animat.runs import files, folder
from animat.runs.files import PathLike
from animat.settings import checked_seed
from animat.studies.plan import Stop

FORMAT, VERSION, RECORD = "animat-reproduction", 1, "reproduction.json"
PAPERS = {
    "izquierdo2007": ("Izquierdo & Harvey (2007)", izquierdo2007.reproduce),
    "damoulas2005": ("Damoulas et al. (2005)", damoulas2005.reproduce),
}


def reproduce(
    paper: str,
    *,
    out: PathLike,
    quick: bool = False,
    seed: int = 1000,
    last_stage: int | None = None,
    scheduler: Any = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Claims:
    """Redoes a paper's experiments, or what is left of them in `out`, and measures its claims."""
    if (name := str(paper).strip().lower()) not in PAPERS:
        raise unknown("reproduction called", paper, PAPERS)
    if last_stage is not None and name != "izquierdo2007":
        raise InputError(f"{name} has no stages, so it has no last stage to shorten.")
    title, carry_out = PAPERS[name]
    path, stop = Path(out).expanduser(), Stop(last_stage=last_stage)
    request = Request(path, quick, checked_seed(seed), stop, scheduler, threads, progress)
    with folder.claimed(path, RECORD, FORMAT, VERSION) as record:
        folder.require_same(path, record, {"paper": name, "quick": quick, "seed": request.seed})
        files.write_json(path / RECORD, record)
        claims, evidence = carry_out(request)
        files.write(path / "claims.csv", as_csv(claims.table()))
        table = Table("The claims", "Figures have 95% intervals.", claims.rows())
        Page(f"animat reproduce: {title}", claims.summary, claims.notes, [table, *evidence]).save(
            path
        )
    return claims
