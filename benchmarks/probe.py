"""Time and memory of fitting a probe to stored vectors: python benchmarks/probe.py [CLIPS CLASSES WIDTH]"""

import sys
import tempfile
import time
import tracemalloc

import numpy as np

from wildear.recognition.probe import fit_probe


def main(clips: int = 100_000, classes: int = 500, width: int = 3200) -> None:
    random = np.random.default_rng(0)
    numbers, centres = random.integers(classes, size=clips), random.standard_normal((classes, width), np.float32)
    with tempfile.TemporaryFile() as file:
        for part in np.array_split(numbers, clips // 1000 + 1):
            file.write(0.07 * centres[part] + random.standard_normal((len(part), width), np.float32))
        file.flush()
        vectors = np.memmap(file, np.float32, "r", shape=(clips, width))
    tracemalloc.start()
    wall, cpu = time.perf_counter(), time.process_time()
    probe = fit_probe(vectors, numbers.astype(str).tolist())
    print(f"{time.perf_counter() - wall:.2f} s, {time.process_time() - cpu:.2f} CPU s")
    print(f"{tracemalloc.get_traced_memory()[1] / 2**20:.0f} MB beside the vectors on disk; accuracy {probe.accuracy}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
