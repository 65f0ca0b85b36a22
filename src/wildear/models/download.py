"""Fetching a file once: resumed if interrupted, checked, and under its final name only when whole."""

import hashlib
import os
from http import HTTPStatus
from pathlib import Path

from wildear.errors import WildearError
from wildear.progress import progress

TIMEOUT = 30  # seconds without a byte
CHUNK_BYTES = 1 << 16


def cache_folder() -> Path:
    """`WILDEAR_CACHE` if it is set, or else the system's place for a user's caches."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("WILDEAR_CACHE") or user_cache_path("wildear", appauthor=False)).expanduser()


def download(url: str, destination: Path, *, checksum: str | None) -> Path:
    """Fetch `url` to `destination`, unless that exists, and return it.

    `checksum` is an algorithm and the digest or its start, such as `md5:05648b47`; None where none is published.
    A file that was put at `destination` by hand is checked too.
    """
    from filelock import FileLock

    destination.parent.mkdir(parents=True, exist_ok=True)
    partial, version, lock = (
        destination.with_name(f".{destination.name}.{suffix}") for suffix in ("partial", "version", "lock")
    )
    with FileLock(lock):  # two processes must not append to one file
        if destination.exists():
            if not _matches(destination, checksum):
                raise WildearError(f"{destination} does not have the checksum {checksum}: delete it and run again.")
            return destination
        _fetch(url, partial, version, destination)
        version.unlink(missing_ok=True)
        if not _matches(partial, checksum):
            partial.unlink()
            raise WildearError(
                f"The download of {url} does not have the checksum {checksum}, so it was deleted: "
                "run again, and if this repeats, the file has changed on the server or a proxy alters it."
            )
        return partial.replace(destination)


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def _matches(path: Path, checksum: str | None) -> bool:
    if checksum is None:
        return True
    algorithm, digest = checksum.split(":")
    return file_digest(path, algorithm).startswith(digest.lower())


def _fetch(url: str, partial: Path, version: Path, destination: Path) -> None:
    import requests

    by_hand = f"or fetch it by hand and save it as {destination}"
    try:
        _append_rest(url, partial, version)
    except requests.HTTPError as error:
        raise WildearError(f"The server refused the download ({error}): try again later, {by_hand}.") from error
    except requests.RequestException as error:
        if partial.exists():
            raise WildearError(
                f"The download of {url} broke off at {partial.stat().st_size / 1e6:.1f} MB: "
                "check the network and run again, and it will go on from there."
            ) from error
        raise WildearError(f"{url} cannot be reached: check the network and run again, {by_hand}.") from error


def _append_rest(url: str, partial: Path, version: Path) -> None:
    """`version` holds the server's tag for what is in `partial`, so that parts of two editions are never joined."""
    import requests

    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"}  # a range counts bytes as sent
    if have:
        headers["Range"] = f"bytes={have}-"
        if version.exists() and (tag := version.read_text(encoding="utf-8")):
            headers["If-Range"] = tag
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if have and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            if response.headers.get("Content-Range") != f"bytes */{have}":  # else nothing was missing
                partial.unlink()
                _append_rest(url, partial, version)
            return
        response.raise_for_status()
        resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
        with (
            partial.open("ab" if resumed else "wb") as file,
            progress(
                f"Downloading {url.rsplit('/', 1)[-1]}", int(response.headers.get("Content-Length", 0))
            ) as advance,
        ):
            tag = response.headers.get("ETag") or response.headers.get("Last-Modified", "")
            version.write_text(tag, encoding="utf-8")
            for chunk in response.iter_content(CHUNK_BYTES):
                advance(file.write(chunk))
