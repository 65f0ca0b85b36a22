"""Between NumPy and Arrow by way of buffers. Arrow's own conversions import pandas: 0.3 s and 45 MB."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from wildear.dsp.types import Floats

if TYPE_CHECKING:
    import pyarrow as pa


def table_of(rows: Sequence[dict[str, Any]], schema: pa.Schema) -> pa.Table:
    import pyarrow as pa

    return pa.Table.from_arrays(
        [_column([row[field.name] for row in rows], field.type) for field in schema], schema=schema
    )


def vectors_of(table: pa.Table) -> Floats:
    """The `vector` column as `(rows, width)`."""
    column = table["vector"]
    parts = [np.from_dlpack(chunk.flatten()) for chunk in column.chunks if len(chunk)]
    return np.concatenate([np.empty(0, np.float32), *parts]).reshape(len(table), column.type.list_size)


def _column(values: list[Any], kind: pa.DataType) -> pa.Array:
    import pyarrow as pa

    if pa.types.is_fixed_size_list(kind):
        numbers = np.concatenate(values, dtype=np.float32)
        flat = pa.Array.from_buffers(pa.float32(), len(numbers), [None, pa.py_buffer(numbers)])
        return pa.Array.from_buffers(kind, len(values), [None], children=[flat])
    if pa.types.is_string(kind):
        texts = [value.encode(errors="backslashreplace") for value in values]  # a file's name need not be Unicode
        offsets = np.array([0, *accumulate(map(len, texts))], np.int32)
        return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(texts))])
    known = None
    if None in values:
        known = pa.py_buffer(np.packbits([value is not None for value in values], bitorder="little"))
    data = np.array(values, np.int32 if pa.types.is_int32(kind) else np.float64)
    return pa.Array.from_buffers(kind, len(values), [known, pa.py_buffer(data)])
