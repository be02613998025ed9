"""A self-contained HTML page: the finding first, and then the evidence."""

import base64
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import jinja2
import pandas as pd

from animat.report.style import Exhibit
from animat.runs import files

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("animat.report"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


def inline(html: str) -> str:
    """A whole page, framed so that a notebook can hold it."""
    return TEMPLATES.get_template("inline.html").render(html=html)


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    rows: Sequence[Sequence[str]]  # the header first

    @classmethod
    def of(cls, title: str, caption: str, frame: pd.DataFrame) -> Self:
        def text(cell: Any) -> str:
            if pd.isna(cell):
                return ""
            return f"{cell:.3f}" if isinstance(cell, float) else str(cell)

        rows = [list(map(text, row)) for row in frame.to_numpy(object)]
        return cls(title, caption, [list(frame.columns), *rows])


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def as_csv(frame: pd.DataFrame) -> str:
    words = frame.select_dtypes(exclude="number").columns
    frame = frame.assign(**{name: frame[name].map(_as_text) for name in words})
    return frame.rename(columns=_as_text).to_csv(
        index=False, float_format="%.7g", lineterminator="\n"
    )


@dataclass(frozen=True, repr=False)
class Page:
    title: str
    finding: str
    details: Sequence[str]
    evidence: Sequence[Table | Exhibit]
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def figures(self) -> dict[str, Exhibit]:
        return {item.name: item for item in self.evidence if isinstance(item, Exhibit)}

    def _html(self, images: Mapping[str, bytes]) -> str:
        encoded = {name: base64.b64encode(png).decode() for name, png in images.items()}
        return TEMPLATES.get_template("page.html").render(page=self, images=encoded)

    def save(self, folder: Path, earlier: Collection[str] = ()) -> Path:
        """Writes `report.html`, and each figure with its data under `figures`.

        `earlier` names the figures of the report that it replaces, so that none is left stale.
        """
        (figures := folder / "figures").mkdir(exist_ok=True)
        for path in figures.iterdir():
            if path.stem in earlier and path.stem not in self.figures:
                path.unlink()
        images = {name: exhibit.image("png") for name, exhibit in self.figures.items()}
        for name, exhibit in self.figures.items():
            files.write(figures / f"{name}.png", images[name])
            files.write(figures / f"{name}.pdf", exhibit.image("pdf"))
            if exhibit.data is not None:
                files.write(figures / f"{name}.csv", as_csv(exhibit.data))
        files.write(folder / "report.html", self._html(images))
        return folder / "report.html"

    def _repr_html_(self) -> str:
        html = self._html({name: exhibit.image("png") for name, exhibit in self.figures.items()})
        return inline(html)

    def __repr__(self) -> str:
        return "\n".join([self.finding, *self.details])
