"""The page: one file that needs no network."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from wildear.errors import WildearError
from wildear.files import write_text
from wildear.recognition.metrics import Curve
from wildear.version import __version__
from wildear.workflows.clips import short_names
from wildear.workflows.evaluate.result import Evaluation
from wildear.workflows.report.pages import check_page, template

PAGE_FILE = "evaluation.html"
MOST_MISTAKES, MOST_IN_MATRIX, MOST_CURVES = 12, 60, 60
DRAWING_STEP = 0.5  # per cent


def page_path(output: Path, *, overwrite: bool) -> Path:
    """`output` is the page, or a folder for it. Stop, before any work is done, if someone else's is in the way."""
    if output.suffix.lower() not in (".html", ".htm"):
        if output.is_file():
            raise WildearError(f"{output} cannot be the page: give a name that ends in .html, or a folder.")
        output = output / PAGE_FILE
    check_page(output, overwrite=overwrite)
    return output


def write_page(path: Path, result: Evaluation, model: str, time_expansion: float | None) -> None:
    from wildear.workflows.evaluate.listening import card

    shown = result.mistakes[:MOST_MISTAKES]
    names = short_names(each.path for each in shown)
    page = template(__package__, PAGE_FILE, share=_share).render(
        version=__version__,
        model=model,
        result=result,
        figures=result.summary,
        matrix=_matrix(result),
        curves=list(_curves(result))[:MOST_CURVES],
        cards=[card(each, time_expansion) | {"name": names[each.path]} for each in shown],
    )
    write_text(path, page)


def _share(value: float | None) -> str:
    return "\N{EN DASH}" if value is None else f"{value:.1%}"


def _matrix(result: Evaluation) -> list[dict[str, Any]] | None:
    """A row a class; of very many, those that are confused most."""
    if (counts := result.matrix) is None:
        return None
    errors = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    used = np.flatnonzero(errors + counts.diagonal())
    kept = np.sort(used[np.argsort(-errors[used], kind="stable")[:MOST_IN_MATRIX]])
    return [
        {"label": result.class_rows[row]["label"], "total": max(counts[row].sum(), 1), "counts": counts[row, kept]}
        for row in kept
    ]


def _curves(result: Evaluation) -> Iterator[dict[str, Any]]:
    """In per cent, from the top left, as the page's drawings count."""
    for row in result.class_rows:
        if row["labelled"] and (curve := result.curves.get(row["label"])):
            points = _points(curve)
            reached = np.flatnonzero(curve.thresholds >= (row["threshold"] or 0))
            # Spaced along the line, since most candidates crowd at its far end.
            along = np.abs(np.diff(points, axis=0, prepend=points[:1])).sum(axis=1).cumsum()
            drawn = points[np.unique(along // DRAWING_STEP, return_index=True)[1]]
            line = [(0, drawn[0, 1]), *drawn] if len(drawn) else []
            mark = points[reached[-1]].round(1).tolist() if len(reached) else None
            yield row | {"line": " ".join(f"{x:.1f},{y:.1f}" for x, y in line), "mark": mark}


def _points(curve: Curve) -> Any:
    return 100 * np.column_stack([curve.recall, 1 - curve.precision])
