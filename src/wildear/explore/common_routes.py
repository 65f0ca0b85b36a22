"""Requests that a store and a folder of detections both answer."""

import os
import tempfile
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse

from wildear.explore.messages import Action, Answered, Current, Excerpt, Folder, Name, Places, Renaming, needing
from wildear.recognition.verdicts import undo
from wildear.workflows.explore.exports import command, write_labels_csv, write_labels_raven
from wildear.workflows.explore.session import Json
from wildear.workflows.explore.verifying import DetectionsSession

router = APIRouter(prefix="/api")
_KEPT = {"Cache-Control": "private, max-age=3600"}  # the address holds the recording's digest
_TABLES = {"labels.csv": write_labels_csv, "labels.selections.txt": write_labels_raven}


@router.get("/state")
def state(request: Request, session: Current, fresh: bool = False) -> Response:
    current = request.app.state.holder.refresh() if fresh else session
    folder = current.folder.resolve()
    summarize = command("summarize", folder, *request.app.state.survey_options)
    commands = {"train": command("train", folder, "-o", "model"), "summarize": summarize}
    return JSONResponse(current.state() | {"commands": commands, "upload_bytes": request.app.state.upload_bytes})


@router.get("/queue/{kind}")
def queue(session: Current, kind: Literal["review", "found", "top", "sample", "labelled"], label: str) -> Response:
    return JSONResponse(session.queue(kind, label))


@router.get("/activity")
def activity(session: Current, label: str) -> Response:
    return JSONResponse(session.activity(label))


@router.get("/overview")
def overview(session: Current, label: str) -> Response:
    return JSONResponse(needing(DetectionsSession, session).overview(label))


@router.get("/cell")
def cell(session: Current, label: str, site: str, day: str) -> Response:
    return JSONResponse(needing(DetectionsSession, session).cell(label, site, day))


@router.get("/spectrogram")
def spectrogram(session: Current, asked: Annotated[Excerpt, Query()]) -> Response:
    sound = session.sound(asked.spot, context=not asked.small, denoised=asked.denoised)
    return Response(sound.picture(zoom=asked.zoom, small=asked.small), headers=_KEPT, media_type="image/png")


@router.get("/sound")
def sound(session: Current, asked: Annotated[Excerpt, Query()]) -> Response:
    played = session.sound(asked.spot, denoised=asked.denoised).played(asked.speed)
    return Response(played, headers=_KEPT, media_type="audio/flac")


@router.post("/answer")
def answer(session: Current, sent: Answered) -> Json:
    spots = [each.spot for each in sent.spots]
    action = session.notebook.answer(spots, sent.answer, sent.label, instead_of=sent.instead_of)
    return {"action": action, "judged": session.judgements(spots)}


@router.post("/judgements")
def judgements(session: Current, sent: Places) -> list[Json]:
    return session.judgements(each.spot for each in sent.spots)


@router.post("/undo")
def take_back(session: Current, sent: Action) -> Json:
    undo(session.folder, sent.action)
    return {}


@router.post("/rename")
def rename(session: Current, sent: Renaming) -> Json:
    action, name = session.notebook.rename(sent.old, sent.new)
    return {"action": action, "name": name}


@router.post("/spelling")
def spelling(session: Current, sent: Name) -> Json:
    return {"name": session.notebook.spelling(sent.name)}


@router.post("/recordings")
def recordings(session: Current, sent: Folder) -> Json:
    typed = sent.folder.strip().strip('"')  # Windows copies a path with quotes
    session.point_at(Path(os.path.expanduser(typed)))  # noqa: PTH111 (leaves an unknown ~name as it is)
    return {}


@router.get("/export/{name}")
def export(session: Current, name: Literal["labels.csv", "labels.selections.txt"]) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        _TABLES[name](session, table := Path(folder) / name)
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(table.read_bytes(), headers=headers, media_type="text/plain")
