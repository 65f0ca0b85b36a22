"""The index, on stores of made-up vectors."""

import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from wildear.encoding.search import INDEX_FOLDER, SearchIndex, cache, contents, shortlist
from wildear.encoding.search import index as index_module
from wildear.encoding.settings import StoreSettings
from wildear.encoding.store import Store, Stored
from wildear.errors import WildearError, WildearWarning

WIDTH, WIDE = 48, 320


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WILDEAR_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def shortlisting(monkeypatch):
    """Treat a few hundred rows as a large store."""
    monkeypatch.setattr(index_module, "EXACT_ROWS", 0)
    monkeypatch.setattr(index_module, "SHORTLIST_ROWS", 100)
    monkeypatch.setattr(index_module, "SHORTLIST_A_HIT", 4)
    monkeypatch.setattr(shortlist, "ROWS_A_THREAD", 100)
    monkeypatch.setattr(contents, "SAMPLE_ROWS", 400)


def made_up(count, seed, width=WIDTH):
    """A large offset, uneven scales and variation that falls off, as pooled vectors have."""
    shared = np.random.default_rng(99)
    mixing = shared.standard_normal((width, width)) / np.arange(1, width + 1)[:, None] ** 0.7
    varying = np.random.default_rng(seed).standard_normal((count, width)) @ mixing
    return (50 + varying * shared.lognormal(0, 1, width)).astype(np.float32)


def new_store(folder, width=WIDTH):
    return Store(folder, StoreSettings("none", "0", "layers", "exact", width, 3.0, 3.0, 1.0, False)).with_roots([])


def add(store, name, vectors, *, hop=3.0, channels=1, began=None):
    def row(number, vector):
        start = number // channels * hop
        times = {"start": start, "end": start + 3, "real_start": 2 * start, "real_end": 2 * start + 6}
        return {"path": name, "channel": number % channels + 1, "vector": vector, **times}

    stored = Stored(name, name, "", "", 16000, channels, len(vectors) * hop + 3, 1.0, began)
    store.write(stored, (row(*each) for each in enumerate(vectors)))


def filled(folder, seeds, count=100, width=WIDTH):
    store = new_store(folder, width)
    for seed in seeds:
        add(store, f"{seed:02}.wav", made_up(count, seed, width))
    return store


def found(index, query, **options):
    return [(index.describe(hit.row), hit.score) for hit in index.nearest(query, **options)]


def calls_to(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or function(*arguments))
    return calls


def test_an_offset_and_a_large_dimension_do_not_decide(tmp_path):
    random = np.random.default_rng(0)
    kinds = np.arange(60) % 12
    vectors = (random.standard_normal((12, WIDTH))[kinds] + 0.3 * random.standard_normal((60, WIDTH)) + 100).astype("f")
    vectors[:, 0], vectors[:, 1] = 1000 * random.standard_normal(60), 7
    add(store := new_store(tmp_path), "a.wav", vectors)
    hits = SearchIndex.open(store).nearest(vectors[3], top=60)
    assert hits[0] == (3, 1.0)
    assert {hit.row for hit in hits[:5]} == {3, 15, 27, 39, 51}
    assert abs(np.mean([hit.score for hit in hits])) < 0.05


@pytest.mark.parametrize("rows", [[0], [0, 0, 0], [0, 1], [1, 2, 0], [0, *[1] * 40]])
def test_a_tiny_or_uniform_store_finds_its_own_vector(tmp_path, rows):
    vectors = made_up(3, 0)
    add(store := new_store(tmp_path), "a.wav", vectors[rows])
    hits = SearchIndex.open(store).nearest(vectors[0])
    assert hits[0] == (rows.index(0), 1.0)
    assert len(hits) == min(len(rows), 10)


def test_the_shortlist_gives_what_exact_search_does(tmp_path, shortlisting, monkeypatch):
    index = SearchIndex.open(filled(tmp_path, range(3), count=300, width=WIDE), workers=2)
    queries = made_up(10, 50, WIDE)
    scores = index.metric.apply(queries) @ index.metric.apply(index.store.vectors()).T
    reads = calls_to(monkeypatch, index_module, "read_vectors")
    for query, true in zip(queries, scores, strict=True):
        rows, given = zip(*index.nearest(query), strict=True)
        assert list(rows) == np.argsort(-true)[:10].tolist()
        assert given == pytest.approx(true[list(rows)], abs=2e-5)
    assert sum(len(numbers) for *_, numbers in reads) <= 100 * len(queries)
    assert np.abs(index.project(queries) @ index.components.T - scores).max() < 0.05


def test_overlapping_windows_and_channels_are_one_hit(tmp_path, shortlisting):
    vectors, query = made_up(600, 0), made_up(1, 1)[0]
    vectors[200:440] = query + 0.05 * (vectors[200:440] - 50)  # 1.2 s of starts, which fill the first shortlist
    vectors[301] = query
    add(store := new_store(tmp_path), "a.wav", vectors, hop=0.01, channels=2)
    add(store, "b.wav", made_up(300, 2))
    index = SearchIndex.open(store)
    hits = found(index, query, top=5)
    assert hits[0] == ({"path": "a.wav", "start": 1.5, "end": 4.5, "channel": 2, "time": None}, 1.0)
    assert [row["path"] for row, _ in hits[1:]] == ["b.wav"] * 4
    assert hits == found(index, query, top=20, exact=True)[:5]
    assert {row["path"] for row, _ in found(index, query, merge=False)} == {"a.wav"}


def test_a_small_change_reads_only_its_files_and_leaves_no_trace(tmp_path, shortlisting, monkeypatch):
    SearchIndex.open(store := filled(tmp_path / "grown", range(1, 11), width=WIDE))
    add(store, "00.wav", made_up(30, 20, WIDE))
    add(store, "03.wav", changed := made_up(90, 21, WIDE))
    read, coded = calls_to(monkeypatch, contents, "read_rows"), calls_to(monkeypatch, contents, "blocks_of")
    SearchIndex.open(store)
    store.file_of("00.wav").unlink()
    grown = SearchIndex.open(store)
    SearchIndex.open(store)
    assert len(read) == 2
    assert [len(numbers) for (numbers,) in coded] == [120, 0]

    shutil.copytree(store.folder, tmp_path / "fresh", ignore=shutil.ignore_patterns(INDEX_FOLDER))
    fresh = SearchIndex.open(Store.open(tmp_path / "fresh"))
    for query in (changed[5], *(made_up(30, seed, WIDE)[7] for seed in (20, 3, 9))):
        assert found(grown, query) == found(fresh, query)
    assert found(grown, changed[5])[0][1] == 1.0


def test_listing_a_file_reads_its_footer_once(tmp_path, monkeypatch):
    store, opened, real = filled(tmp_path, range(3), count=5), [], pq.ParquetFile
    monkeypatch.setattr(
        pq, "ParquetFile", lambda *arguments, **options: opened.append(1) or real(*arguments, **options)
    )
    assert len(SearchIndex.open(store)) == 15 and len(opened) == 3


def test_a_new_kind_of_sound_is_found_as_well_as_the_old(tmp_path, shortlisting):
    SearchIndex.open(store := filled(tmp_path, range(10), width=WIDE))
    others = made_up(210, 20, WIDE) + 40 * np.random.default_rng(0).standard_normal(WIDE, np.float32)
    add(store, "sea.wav", others[10:])
    index = SearchIndex.open(store)
    for query in (*others[:10], *made_up(5, 21, WIDE)):
        assert [hit.row for hit in index.nearest(query)] == [hit.row for hit in index.nearest(query, exact=True)]


def test_the_table_and_vectors_follow_the_store(tmp_path):
    add(store := new_store(tmp_path), "b/x.wav", made_up(600, 0), channels=2, began="2024-05-01T23:59:00+02:00")
    add(store, "a.wav", made_up(3, 1))
    add(store, "a/empty.wav", [])
    index, rows = SearchIndex.open(store), [602, 0, 300, 0, 3]
    columns = ["path", "channel", "start", "end"]
    assert index.table[columns].to_dict("records") == store.to_frame()[columns].to_dict("records")
    assert index.table["time"].isna().sum() == 3
    assert index.table["time"][23] == pd.Timestamp("2024-05-02 00:00")
    assert index.describe(23)["time"] == "2024-05-02T00:00:00+02:00"
    assert np.array_equal(index.vectors(rows), store.vectors()[rows])
    assert (index.rows["offset"] > 0).mean() > 0.95
    assert index.vectors([]).shape == (0, WIDTH)
    with pytest.raises(WildearError, match="no such row"):
        index.vectors([-1])


def test_files_that_another_program_compressed_are_read_too(tmp_path):
    store = filled(tmp_path, range(2), count=300)
    file = store.file_of("01.wav")
    pq.write_table(pq.ParquetFile(file).read(), packed := tmp_path / "packed", compression="zstd", row_group_size=70)
    packed.replace(file)
    index = SearchIndex.open(store)
    assert (index.rows["offset"][300:] == -1).all()
    assert np.array_equal(index.vectors([599, 5, 310, 310]), store.vectors()[[599, 5, 310, 310]])


@pytest.mark.parametrize("harm", ["empty", "cut", "codes.npy", "rows.npy", "metric_mean.npy", "version"])
def test_a_damaged_or_foreign_index_is_made_again(tmp_path, harm, monkeypatch):
    store, query = filled(tmp_path, [0]), made_up(1, 5)[0]
    expected = SearchIndex.open(store).nearest(query)
    file = tmp_path / INDEX_FOLDER / cache.INDEX_FILE
    data = bytearray(file.read_bytes())
    if harm.endswith(".npy"):
        with zipfile.ZipFile(file) as archive:
            data[archive.getinfo(harm).header_offset + 300] ^= 0x40
    elif harm == "version":
        monkeypatch.setattr(cache, "FORMAT_VERSION", 0)
    file.write_bytes({"empty": b"", "cut": data[:-900]}.get(harm, data))
    read = calls_to(monkeypatch, contents, "read_rows")
    assert SearchIndex.open(store).nearest(query) == SearchIndex.open(store).nearest(query) == expected
    assert len(read) == 1


def test_a_store_that_cannot_hold_an_index_is_still_searched(tmp_path, monkeypatch):
    store = filled(tmp_path / "store", [0])
    (store.folder / INDEX_FOLDER).touch()  # permissions would not stop an administrator
    read = calls_to(monkeypatch, contents, "read_rows")
    assert len(SearchIndex.open(store)) == len(SearchIndex.open(store)) == 100
    assert len(read) == 1
    monkeypatch.setenv("WILDEAR_CACHE", str(store.folder / INDEX_FOLDER))
    with pytest.warns(WildearWarning, match="cannot be saved"):
        assert SearchIndex.open(store).nearest(made_up(100, 0)[4])[0].row == 4


@pytest.mark.filterwarnings("ignore:Another run")
def test_opening_twice_at_once_builds_once(tmp_path, monkeypatch):
    store, read = filled(tmp_path, range(3)), calls_to(monkeypatch, contents, "read_rows")
    with ThreadPoolExecutor(2) as pool:
        assert [len(index) for index in pool.map(SearchIndex.open, [store, store])] == [300, 300]
    assert len(read) == 3


def test_an_open_index_never_gives_another_rows_vector(tmp_path):
    index = SearchIndex.open(store := filled(tmp_path, range(3)))
    status = (file := store.file_of("01.wav")).stat()
    add(store, "01.wav", made_up(100, 7))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))  # as on a disk with a coarse clock
    with pytest.raises(WildearError, match=r"01\.wav have changed"):
        index.vectors([150])
    assert SearchIndex.open(store).nearest(made_up(100, 7)[50])[0] == (150, 1.0)
    store.file_of("00.wav").unlink()
    assert not index.is_current()
    assert np.array_equal(index.vectors([200]), made_up(100, 2)[:1])
    with pytest.raises(WildearError, match=r"00\.wav have changed"):
        index.vectors([0])


def test_bad_stores_and_queries_are_named(tmp_path):
    with pytest.raises(WildearError, match="holds no vectors"):
        SearchIndex.open(store := new_store(tmp_path))
    add(replace(store, settings=replace(store.settings, fingerprint="1")), "a.wav", made_up(5, 0))
    with pytest.raises(WildearError, match="was made with the encoder"):
        SearchIndex.open(store)
    add(store, "a.wav", made_up(5, 0) * np.nan)
    with pytest.raises(WildearError, match="not finite"):
        SearchIndex.open(store)
    store.file_of("a.wav").write_bytes(b"PAR1")
    with pytest.raises(WildearError, match="is damaged"):
        SearchIndex.open(store)
    add(store, "a.wav", made_up(5, 0))
    for query in (np.zeros(3), np.full(WIDTH, np.nan)):
        with pytest.raises(WildearError, match="48 finite numbers"):
            SearchIndex.open(store).nearest(query)
