"""The run over all recordings."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from wildear.annotations.event import Event
from wildear.annotations.matching import events_beside
from wildear.encoding.band import check_band
from wildear.encoding.encoder import Encoder
from wildear.encoding.settings import EncoderRecord, StoreSettings
from wildear.encoding.store import VECTORS_FOLDER, Store
from wildear.encoding.views import View
from wildear.errors import WildearError, warn
from wildear.files import sweeping
from wildear.models.catalogue import DEFAULT
from wildear.recordings.find import Found, Inputs, as_paths
from wildear.recordings.timeline import check_time_expansion
from wildear.survey.outputs import find_originals, make_folder
from wildear.survey.runner import run_tasks
from wildear.workflows.embed.folder import Inventory, claim
from wildear.workflows.embed.task import EmbedTask
from wildear.workflows.encoders import as_encoder
from wildear.workflows.loading import Model

Row = dict[str, str | None]


def open_store(folder: str | os.PathLike[str]) -> Store:
    """Open what `embed` wrote. `.to_frame()` gives a row a window, and `.vectors()` one array."""
    return Store.open(folder)


def embed(
    inputs: Inputs,
    output: str | os.PathLike[str],
    *,
    encoder: Model | Encoder = DEFAULT,
    window: float | None = None,
    hop: float | None = None,
    selections: bool = False,
    label_column: str | None = None,
    slow: float | None = None,
    speed_up: float | None = None,
    denoise: bool = False,
    time_expansion: float | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
) -> Store:
    """Embed any mix of files and folders into the store `output`, as `wildear embed` does, and return the store.

    For another pooling, precision or device, give the result of `load_encoder` as `encoder`.
    A recording that fails gets a warning, and does not stop the others.
    """
    rows = embed_rows(
        inputs,
        Path(output),
        as_encoder(encoder),
        window=window,
        hop=hop,
        selections=selections,
        label_column=label_column,
        slow=slow,
        speed_up=speed_up,
        denoise=denoise,
        time_expansion=time_expansion,
        overwrite=overwrite,
        workers=workers,
        cluster=cluster,
    )
    problems = [row["problem"] for row in rows if row["problem"]]
    if len(problems) == len(rows):
        raise WildearError(problems[0])
    for problem in problems:
        warn(problem)
    return Store.open(output)


def embed_rows(
    inputs: Inputs,
    folder: Path,
    encoder: Encoder,
    *,
    window: float | None,
    hop: float | None,
    selections: bool,
    label_column: str | None,
    slow: float | None,
    speed_up: float | None,
    denoise: bool,
    time_expansion: float | None,
    overwrite: bool,
    workers: int | None,
    cluster: str | None,
) -> list[Row]:
    """Embed, and return a row a recording with `path`, `status` and `problem`."""
    check_time_expansion(time_expansion)
    view = View.of(slow=slow, speed_up=speed_up, denoise=denoise)
    if selections and (window, hop) != (None, None):
        raise WildearError("With --selections each call is its own window: leave out --window and --hop.")
    if label_column and not selections:
        raise WildearError("--label-column applies to annotated calls: add --selections.")
    window, hop = (None, None) if selections else encoder.spacing(view, window, hop)
    record = asdict(EncoderRecord.of(encoder))
    settings = StoreSettings(**record, width=encoder.width, window=window, hop=hop, speed=view.speed, denoise=denoise)

    paths = as_paths(inputs)
    found = find_originals(paths, exclude=folder)
    events = _annotated(found, label_column) if selections else None
    chosen = found if events is None else [each for each in found if each.path in events]
    if 1 not in (slow, speed_up):
        check_band(encoder, view, [each.path for each in chosen], events=events, time_expansion=time_expansion)

    make_folder(folder)
    with sweeping([folder / VECTORS_FOLDER], root=folder):
        store = claim(folder, settings, chosen, overwrite=overwrite)
        inventory = Inventory(store, paths, found)
        inventory.tidy(left_out=[each for each in found if events is not None and each.path not in events])
        collections = inventory.collections()
        tasks = [
            EmbedTask(
                encoder=encoder,
                store=store,
                found=each,
                events=None if events is None else events[each.path],
                time_expansion=None if time_expansion is None else float(time_expansion),
                overwrite=overwrite,
                earlier=inventory.stored(each),
                collection=collections[each],
            )
            for each in chosen
        ]
        outcomes = run_tasks(tasks, description="Embedding", workers=workers, cluster=cluster)
    return [
        {"path": str(each.relative), "status": outcome.status, "problem": outcome.problem}
        for each, outcome in zip(chosen, outcomes, strict=True)
    ]


def _annotated(found: Sequence[Found], label_column: str | None) -> dict[Path, list[Event]]:
    events = events_beside([each.path for each in found], label_column=label_column)
    if not events:
        raise WildearError(
            f"No recording has an annotation table beside it: put one such as {found[0].path.stem}.txt "
            f"by {found[0].path}, or leave out --selections."
        )
    if unlabelled := [each.path for each in found if each.path not in events]:
        warn(f"Left out {len(unlabelled)} recording(s) without a table, such as {unlabelled[0]}.")
    return events
