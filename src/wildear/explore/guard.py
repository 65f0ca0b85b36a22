"""Only the page itself may talk to the server. Any site open in the same browser can send requests to this machine."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, so that `ssh -L` can forward from another. A name that an attacker points at this machine is refused.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class OwnPageOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        is_refused = scope["type"] == "http" and not _is_own(Headers(scope=scope), scope["path"])
        refusal = PlainTextResponse("Open this page at the address that `wildear explore` printed.", 403)
        await (refusal if is_refused else self._app)(scope, receive, send_guarded)


def _is_own(headers: Headers, path: str) -> bool:
    host = headers.get("host", "")
    # A link from elsewhere may open the page, which holds nothing until it asks.
    is_from_here = path == "/" or headers.get("sec-fetch-site", "none") in ("same-origin", "none")
    return bool(_LOOPBACK.fullmatch(host)) and headers.get("origin") in (None, f"http://{host}") and is_from_here
