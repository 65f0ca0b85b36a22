"""A folder of vectors: `manifest.json`, and one Parquet file a recording under `vectors/`.

Each file carries all that is known of its recording, and is whole or absent. So there is no index to fall out of step.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from wildear.dsp.types import Floats
from wildear.encoding.parquet import table_of, vectors_of
from wildear.encoding.settings import StoreSettings
from wildear.encoding.stored import Stored, groups_in, metadata_of, opened, read_stored
from wildear.errors import WildearError
from wildear.files import atomic, write_text
from wildear.recordings.roots import Roots, add_roots, find_under

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

__all__ = ["Store", "Stored", "files_in", "read_stored", "vectors_of"]

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
VECTORS_FOLDER = "vectors"
ROWS_A_GROUP = 256
# Compression gains little on vectors, and not every build of R's arrow can undo it.
_WRITING = {"compression": "none", "use_dictionary": False, "write_statistics": False, "write_page_checksum": True}
_OWN_NAME = re.compile(r"[A-Za-z0-9-]+-[0-9a-f]{16}\.parquet")


@dataclass(frozen=True)
class Store:
    folder: Path
    settings: StoreSettings
    roots: Roots = ()

    @staticmethod
    def open(folder: str | os.PathLike[str]) -> Store:
        path = Path(folder) / MANIFEST_FILE
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields["format_version"]) > FORMAT_VERSION:
                raise WildearError(f"{path} has format version {version}, newer than this wildear reads: upgrade it.")
            return Store(Path(folder), StoreSettings(**fields["settings"]), tuple(fields["roots"]))
        except (FileNotFoundError, NotADirectoryError):
            raise WildearError(f"{folder} is not a store: make one with `wildear embed`.") from None
        except (ValueError, KeyError, TypeError) as error:
            raise WildearError(f"{path} is not a store's manifest: choose another folder, or delete it.") from error

    def with_roots(self, folders: Iterable[str | os.PathLike[str]]) -> Store:
        """Look for recordings in these folders first from now on, and save that in the manifest."""
        store = Store(self.folder, self.settings, add_roots(self.roots, folders, self.folder))
        fields = {"format_version": FORMAT_VERSION, "settings": asdict(self.settings), "roots": store.roots}
        write_text(self.folder / MANIFEST_FILE, json.dumps(fields, indent=2) + "\n")
        return store

    def locate(self, recording: Stored) -> Path:
        """Where a recording is now. Another of the same name does not count."""
        if path := find_under(self.roots, self.folder, recording.path, recording.digest):
            return path
        raise WildearError(
            f"{recording.path} has moved or changed since it was embedded: "
            "give --recordings with the folder that holds it now, or run `wildear embed` again."
        )

    def file_of(self, relative: str) -> Path:
        # One flat folder, since Parquet readers give names such as `_old` and `site=3` a meaning.
        name = unicodedata.normalize("NFC", relative)
        stem = re.sub(r"[^A-Za-z0-9]+", "-", PurePosixPath(name).stem).strip("-")[:40] or "recording"
        return self.folder / VECTORS_FOLDER / f"{stem}-{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}.parquet"

    def files(self) -> list[Path]:
        return files_in(self.folder)

    @cached_property
    def recordings(self) -> list[Stored]:
        """In order of path, as they were when this was first asked for."""
        return sorted(map(read_stored, self.files()), key=lambda each: PurePosixPath(each.path).parts)

    def read(self, recording: Stored, *, vectors: bool = True) -> pa.Table:
        """A recording's rows, in order of time and channel."""
        with opened(self.file_of(recording.path)) as file:
            columns = [name for name in file.schema_arrow.names if vectors or name != "vector"]
            return file.read(columns, use_threads=False)

    def batches(self, recording: Stored) -> Iterator[pa.Table]:
        """The same rows, a few hundred at a time."""
        with opened(self.file_of(recording.path)) as file:
            yield from groups_in(file)

    def to_frame(self, *, vectors: bool = True) -> pd.DataFrame:
        """A row a window, with `path`, `channel`, `start`, `end`, `real_start`, `real_end` and `vector`."""
        frame: pd.DataFrame = self._table(vectors=vectors).to_pandas()
        return frame

    def vectors(self) -> Floats:
        """`(rows, width)`, in the order of `to_frame`."""
        return vectors_of(self._table(vectors=True))

    def write(self, recording: Stored, rows: Iterable[dict[str, Any]]) -> None:
        """Rows go to disk as they come, and the file gets its name only when it is whole."""
        import pyarrow.parquet as pq

        schema = self._schema().with_metadata(metadata_of(recording, self.settings))
        remaining = iter(rows)
        with (
            atomic(self.file_of(recording.path)) as partial,
            partial.open("wb") as stream,
            pq.ParquetWriter(stream, schema, **_WRITING) as file,
        ):
            while group := list(islice(remaining, ROWS_A_GROUP)):
                file.write_table(table_of(group, schema))

    def _schema(self) -> pa.Schema:
        import pyarrow as pa

        times = [(name, pa.float64()) for name in ("start", "end", "real_start", "real_end")]
        calls = [("label", pa.string()), ("low_hz", pa.float64()), ("high_hz", pa.float64())]
        vector = ("vector", pa.list_(pa.float32(), self.settings.width))
        place = [("path", pa.string()), ("channel", pa.int32())]
        return pa.schema([*place, *times, *calls * self.settings.selections, vector])

    def _table(self, *, vectors: bool) -> pa.Table:
        import pyarrow as pa

        empty = pa.Table.from_batches([], self._schema()).drop_columns([] if vectors else ["vector"])
        return pa.concat_tables([empty, *(self.read(each, vectors=vectors) for each in self.recordings)])


def files_in(folder: Path) -> list[Path]:
    """Only those that `file_of` could have named: never a user's own, nor a copy that a syncing program left."""
    return sorted(path for path in (folder / VECTORS_FOLDER).glob("*.parquet") if _OWN_NAME.fullmatch(path.name))
