"""The application, and running it on this machine alone."""

import socket
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module, resources
from pathlib import PurePosixPath
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from wildear.encoding.search.rows import ChangedError
from wildear.errors import WildearError
from wildear.explore import common_routes, store_routes
from wildear.explore.guard import OwnPageOnly
from wildear.explore.messages import Holder, OtherFolderError
from wildear.recognition.detection.results import printable
from wildear.workflows.explore.session import Session
from wildear.workflows.explore.sound import MissingRecordingError

HOST = "127.0.0.1"
USUAL_PORT = 8741
UPLOAD_BYTES = 50_000_000
# Windows takes these from its registry, where .js is often plain text, which a browser will not run.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATUS: dict[type, int] = {
    ChangedError: 409,
    MissingRecordingError: 410,
    OtherFolderError: 412,
    store_routes.TooLargeError: 413,
}


def make_app(session: Session, *, upload_bytes: int = UPLOAD_BYTES, survey_options: Sequence[str] = ()) -> FastAPI:
    """`survey_options` are the user's words for sites and days, which the page repeats in its `summarize` command."""
    app = FastAPI(openapi_url=None)
    app.state.holder, app.state.upload_bytes = Holder(session), upload_bytes
    app.state.survey_options = survey_options
    app.add_middleware(OwnPageOnly)
    app.include_router(common_routes.router)
    app.include_router(store_routes.router)
    files = {each.name: each for each in (resources.files("wildear.explore") / "page").iterdir()}

    @app.get("/")
    @app.get("/{name}")
    async def page(name: str = "index.html") -> Response:
        if name not in files or not (kind := _TYPES.get(PurePosixPath(name).suffix)):
            return Response(status_code=404)
        return Response(files[name].read_bytes(), media_type=kind)

    @app.exception_handler(WildearError)
    @app.exception_handler(OSError)
    async def explain(request: Request, error: Exception) -> Response:
        return JSONResponse({"error": printable(str(error))}, _STATUS.get(type(error), 400))

    @app.exception_handler(RequestValidationError)
    async def refuse(request: Request, error: Exception) -> Response:
        return JSONResponse({"error": "The request was not understood: load the page again."}, 422)

    return app


def listen(port: int | None) -> socket.socket:
    """Without a `port`, the usual one if it is free, so that an open tab works again after a restart."""
    if port is None:
        with suppress(WildearError):
            return listen(USUAL_PORT)
    try:
        listener = socket.create_server((HOST, port or 0))
    except (OSError, OverflowError) as error:
        raise WildearError(f"Port {port} is taken or not allowed: give another --port, or leave it out.") from error
    # asyncio sets this only on sockets that it made. Without it, each reply waits 40 ms between head and body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}/"


def make_server(session: Session, **options: Any) -> uvicorn.Server:
    app = make_app(session, **options)
    return uvicorn.Server(
        uvicorn.Config(
            app, log_level="warning", ws="none", lifespan="off", proxy_headers=False, timeout_graceful_shutdown=2
        )
    )


def serve(session: Session, listener: socket.socket, *, browser: bool, **options: Any) -> None:
    """Until Ctrl+C."""
    server = make_server(session, **options)
    if browser:
        threading.Thread(target=webbrowser.open, args=[address_of(listener)], daemon=True).start()
    threading.Thread(target=import_module, args=["wildear.workflows.report.figure"], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run([listener])
