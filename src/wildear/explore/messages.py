"""What the page sends, and the session that answers it."""

import threading
from typing import Annotated, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel, Field, FiniteFloat

from wildear.errors import WildearError
from wildear.recognition.verdicts import Spot
from wildear.workflows.explore.notebook import Answer
from wildear.workflows.explore.session import MOST_LISTED, Session

Kind = TypeVar("Kind", bound=Session)


class Place(BaseModel):
    path: str
    digest: str
    channel: int
    start: FiniteFloat
    end: FiniteFloat

    @property
    def spot(self) -> Spot:
        return Spot(self.path, self.digest, self.channel, self.start, self.end)


class Excerpt(Place):
    denoised: bool = False
    small: bool = False
    zoom: int = Field(1, ge=1, le=16)
    speed: float = Field(1, ge=1e-3, le=1e3)


class Places(BaseModel):
    spots: list[Place] = Field(max_length=MOST_LISTED)


class Answered(Places):
    answer: Answer
    label: str = ""
    instead_of: str = ""


class Action(BaseModel):
    action: int = Field(ge=0, lt=2**63)


class Name(BaseModel):
    name: str


class Renaming(BaseModel):
    old: str
    new: str


class Rows(BaseModel):
    rows: list[Annotated[int, Field(ge=0, lt=2**31)]] | None = None


class Folder(BaseModel):
    folder: str


class Holder:
    """The session, which is opened anew when its folder has changed."""

    def __init__(self, session: Session) -> None:
        self.session, self._lock = session, threading.Lock()

    def refresh(self) -> Session:
        with self._lock:
            self.session = self.session.refreshed()
            return self.session


class OtherFolderError(WildearError):
    def __init__(self) -> None:
        super().__init__("The server now shows another folder: load the page again.")


async def _session(request: Request) -> Session:
    """A tab that was left open must not label or undo in the next folder that is served at its port."""
    holder: Holder = request.app.state.holder
    if request.query_params.get("of", holder.session.identity) != holder.session.identity:
        raise OtherFolderError
    return holder.session


Current = Annotated[Session, Depends(_session)]


def needing(kind: type[Kind], session: Session) -> Kind:
    if not isinstance(session, kind):
        raise OtherFolderError
    return session
