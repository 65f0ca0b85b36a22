"""Requests that need vectors."""

import base64
import tempfile
import threading
from pathlib import Path

import numpy as np
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from wildear.errors import WildearError
from wildear.explore.messages import Current, Place, Rows, needing
from wildear.workflows.explore.exports import command, save_model
from wildear.workflows.explore.layout import map_layout
from wildear.workflows.explore.searching import StoreSession
from wildear.workflows.explore.session import Json

router = APIRouter(prefix="/api")
_drawing = threading.Lock()


class TooLargeError(WildearError):
    pass


@router.get("/map")
def points(session: Current) -> Response:
    """Six 32-bit floats a window: its row, x, y, recording, hour, and the number of its annotation."""
    own = needing(StoreSession, session)
    with _drawing:  # a second tab waits for the first one's map
        rows, places = map_layout(own.index)
    columns = rows, places, own.index.rows["recording"][rows], own.catalogue.hours[rows], own.annotations[1][rows]
    return Response(np.column_stack(columns).astype("<f4").tobytes(), media_type="application/octet-stream")


@router.get("/names")
def names(session: Current) -> Response:
    own = needing(StoreSession, session)
    return JSONResponse(
        {"recordings": [each.path for each in own.catalogue.entries], "annotations": own.annotations[0]}
    )


@router.get("/predictions")
def predictions(session: Current) -> Response:
    """A 16-bit integer a row: the number of the class detected in it, or -1."""
    trained = needing(StoreSession, session).trained
    content = trained.ranking.detected_classes().astype("<i2").tobytes() if trained else b""
    return Response(content, media_type="application/octet-stream")


@router.post("/selection")
def selection(session: Current, sent: Rows) -> Response:
    return JSONResponse(needing(StoreSession, session).selection(sent.rows))


@router.post("/similar")
def similar(session: Current, sent: Place) -> Response:
    return JSONResponse(needing(StoreSession, session).similar(sent.spot))


@router.post("/upload")
async def upload(request: Request, session: Current, name: str = "The clip") -> Response:
    """The body is the file. It is kept only while it is searched for, and its name is only used in messages."""
    own, most = needing(StoreSession, session), request.app.state.upload_bytes
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "clip"
        with path.open("wb") as file:
            async for chunk in request.stream():
                if file.tell() + len(chunk) > most:
                    raise TooLargeError(f"{name} is larger than {most / 1e6:g} MB: cut out one call, and give that.")
                file.write(chunk)
        try:
            found, picture = await run_in_threadpool(own.like_clip, path)
        except WildearError as error:
            raise WildearError(str(error).replace(str(path), name)) from error
    return JSONResponse(found | {"picture": f"data:image/png;base64,{base64.b64encode(picture).decode()}"})


@router.post("/train")
def train(session: Current) -> Json:
    needing(StoreSession, session).train()
    return {}


@router.post("/model")
def model(session: Current) -> Json:
    own = needing(StoreSession, session)
    folder = save_model(own.folder, own.classifier())
    # A store of annotated calls has no windows to detect in.
    source = "RECORDINGS" if own.index.store.settings.selections else own.folder.resolve()
    return {"command": command("detect", folder, source, "-o", "detections")}
