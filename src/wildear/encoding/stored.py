"""What each Parquet file of a store says of itself."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wildear.encoding.settings import StoreSettings
from wildear.errors import WildearError

_RECORDING_KEY, _SETTINGS_KEY = b"wildear", b"wildear.settings"


@dataclass(frozen=True)
class Stored:
    """What a store knows of one recording."""

    path: str
    """The relative path that it is known by."""
    origin: str
    """Its absolute path when it was embedded."""
    stamp: str
    """Changes whenever its vectors do."""
    digest: str
    rate: int
    channels: int
    duration: float
    """Seconds, as a player shows them."""
    time_expansion: float
    began: str | None
    """ISO 8601, with its zone if that is known."""
    collection: str = ""
    """Shared by the recordings of one folder wherever it moves, and not by another memory card at its path."""


def metadata_of(recording: Stored, settings: StoreSettings) -> dict[bytes, str]:
    return {_RECORDING_KEY: json.dumps(vars(recording)), _SETTINGS_KEY: json.dumps(vars(settings))}


def read_stored(file: Path) -> Stored:
    with opened(file) as parquet:
        return stored_in(parquet)


def read_settings(file: Path) -> StoreSettings:
    with opened(file) as parquet:
        return settings_in(parquet)


def stored_in(parquet: Any) -> Stored:
    return Stored(**json.loads(parquet.metadata.metadata[_RECORDING_KEY]))


def settings_in(parquet: Any) -> StoreSettings:
    return StoreSettings(**json.loads(parquet.metadata.metadata[_SETTINGS_KEY]))


def groups_in(parquet: Any) -> Iterator[Any]:
    return (parquet.read_row_group(group, use_threads=False) for group in range(parquet.num_row_groups))


@contextmanager
def opened(file: Path) -> Iterator[Any]:
    """A `ParquetFile` whose pages are checked as they are read."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with file.open("rb") as stream:  # Arrow would take some names for addresses, and refuse others
        try:
            yield pq.ParquetFile(stream, page_checksum_verification=True, pre_buffer=False)
        except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
            raise WildearError(f"{file} is damaged: delete it, and run `wildear embed` again.") from error
