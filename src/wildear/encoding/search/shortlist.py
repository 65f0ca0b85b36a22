"""The rows whose codes are most like a query's.

Every code is compared, in whole numbers. That takes about ten milliseconds a million, and unlike a graph or a partition
it needs no training and loses nothing when rows come and go.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from wildear.dsp.types import Floats
from wildear.encoding.search.metric import CODE_UNIT, CODE_WIDTH, Codes
from wildear.encoding.search.rows import Numbers

ROWS_A_THREAD = 1 << 16
_ROWS_A_STEP = 1 << 14
_ZERO = np.uint8(128)  # faiss's bytes have no sign


class Shortlister:
    def __init__(self, codes: Codes, threads: int) -> None:
        import faiss

        self._shards: list[tuple[int, Any]] = []  # faiss gives one query only one thread
        size = max(-(-len(codes) // threads), ROWS_A_THREAD)
        for first in range(0, len(codes), size):
            kind = faiss.ScalarQuantizer.QT_8bit_direct_signed
            shard: Any = faiss.IndexScalarQuantizer(CODE_WIDTH, kind, faiss.METRIC_INNER_PRODUCT)
            part = codes[first : first + size].view(np.uint8)
            shard.codes.resize(part.size)  # reserves the memory: growing would double it
            shard.reset()
            for start in range(0, len(part), _ROWS_A_STEP):
                shard.add_sa_codes(part[start : start + _ROWS_A_STEP] ^ _ZERO)
            self._shards.append((first, shard))
        self._pool = ThreadPoolExecutor(len(self._shards), initializer=faiss.omp_set_num_threads, initargs=(1,))

    def best(self, code: Codes, count: int) -> tuple[Numbers, Floats]:
        """`count` rows, best first, and a guess at each one's score."""

        def search(part: tuple[int, Any]) -> tuple[Numbers, Floats]:
            first, shard = part
            products, rows = shard.search(code.astype(np.float32)[None], min(count, shard.ntotal))
            return rows[0] + first, products[0] / CODE_UNIT**2

        rows, guesses = map(np.concatenate, zip(*self._pool.map(search, self._shards), strict=True))
        order = np.lexsort((rows, -guesses))[:count]
        return rows[order], guesses[order]
