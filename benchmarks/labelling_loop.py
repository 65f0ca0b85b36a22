"""What 50 answers in `wildear explore` are worth, beside 50 windows picked at random.

    python benchmarks/labelling_loop.py WORK LABELS.csv... [--score-on valid] [--repeats 2]

Each table lists clips with a label and a split. The clips outside the scored split are the store, a window each, and
their labels stand in for the user. For each class, the user starts from one random example and answers yes or no:

    loop     the 10 windows most like it, then four rounds of training and the 10 that the page asks about
    random   50 windows picked at random
    example  nothing more

All three fit the page's model, which is scored on the held-out split: average precision, and F1 at its own threshold.
With `--score-on valid`, the test clips are not read at all.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, f1_score

import wildear
from wildear.cli.output import print_rows
from wildear.encoding.settings import EncoderRecord, StoreSettings
from wildear.encoding.store import Store, Stored
from wildear.encoding.views import PLAIN
from wildear.progress import progress
from wildear.recognition.labels import read_labels
from wildear.recognition.sites import Clock
from wildear.recognition.verdicts import VERDICTS_FILE
from wildear.workflows.clips import Job, embed_clips, place_of
from wildear.workflows.explore.learner import SESSION_SECONDS
from wildear.workflows.explore.searching import BATCH, StoreSession
from wildear.workflows.search import open_index

ANSWERS = 50
TARGET = "target"
WAYS = ("loop", "random", "example")


def store_of(vectors: np.ndarray, encoder: object, folder: Path) -> Store:
    """One recording, in which the clips lie so far apart that validation takes each for a session of its own."""
    settings = StoreSettings(
        **asdict(EncoderRecord.of(encoder)), width=encoder.width, window=1.0, hop=1.0, speed=1.0, denoise=False
    )
    store, starts = Store(folder, settings).with_roots([]), np.arange(len(vectors)) * float(SESSION_SECONDS)
    rows = (
        {
            "path": "clips",
            "channel": 1,
            "start": at,
            "end": at + 1,
            "real_start": at,
            "real_end": at + 1,
            "vector": each,
        }
        for at, each in zip(starts, vectors, strict=True)
    )
    store.write(Stored("clips", "clips", "clips", "clips", encoder.rate, 1, starts[-1] + 1, 1.0, None), rows)
    return store


def review(session: StoreSession, truth: np.ndarray, way: str, random: np.random.Generator) -> int:
    """Label as the page would, and return how many answers were yes."""
    (session.folder / VERDICTS_FILE).unlink(missing_ok=True)
    example = int(random.choice(np.flatnonzero(truth)))
    answered = []

    def answer(rows: list[int]) -> None:
        for said in ("yes", "no"):
            spots = [session.catalogue.spot(row) for row in rows if truth[row] == (said == "yes")]
            session.notebook.answer(spots, said, TARGET)
        answered.extend(rows)

    answer([example])
    if way == "random":
        answer([row for row in random.permutation(len(truth)).tolist() if row != example][:ANSWERS])
    elif way == "loop":
        similar = session.similar(session.catalogue.spot(example))["items"]
        answer([item["row"] for item in similar if item["row"] != example][:BATCH])
        while len(answered) <= ANSWERS:
            session.train()
            answer([item["row"] for item in session.queue("review", TARGET)["items"]])
    assert len(set(answered)) == 1 + ANSWERS * (way != "example")
    return int(truth[answered].sum()) - 1


def measure(table: Path, work: Path, options: argparse.Namespace) -> list[dict[str, object]]:
    encoder = wildear.load_encoder(options.encoder)
    clips = [clip for clip in read_labels(table).clips if clip.split != "test" or options.score_on == "test"]
    classes = sorted({clip.label for clip in clips})[: options.classes]
    clips = [clip for clip in clips if clip.label in classes]
    heard = embed_clips(list(map(place_of, clips)), encoder, [PLAIN], Job())
    vectors, labels = np.array(heard.vectors[:, 0]), np.array([clips[each].label for each in heard.clips])
    is_scored = np.array([clips[each].split == options.score_on for each in heard.clips])
    session = StoreSession(open_index(store_of(vectors[~is_scored], encoder, work)), Clock())
    results = {way: [] for way in WAYS}
    with progress(table.parent.name, len(classes)) as advance:
        for number, name in enumerate(classes):
            for way, repeat in ((way, repeat) for way in WAYS for repeat in range(options.repeats)):
                found = review(session, labels[~is_scored] == name, way, np.random.default_rng([number, repeat]))
                model, truth = session.classifier(), labels[is_scored] == name
                own = model.classes.index(TARGET)
                scores = model.probabilities(vectors[is_scored])[:, own]
                f1 = f1_score(truth, scores >= model.thresholds[own])
                results[way].append((average_precision_score(truth, scores), f1, found))
            advance(1)
    facts = {"set": table.parent.name, "classes": len(classes), "windows": len(session.index)}
    names = ("average_precision", "f1", "yes_of_50")
    return [facts | {"way": way} | dict(zip(names, np.mean(results[way], axis=0), strict=True)) for way in WAYS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--score-on", choices=("test", "valid"), default="test")
    parser.add_argument("--repeats", type=int, default=2, help="first examples tried for each class")
    parser.add_argument("--classes", type=int, help="use only the first few")
    parser.add_argument("--encoder", default="default")
    options = parser.parse_args()
    print_rows(row for table in options.tables for row in measure(table, options.work / table.parent.name, options))


if __name__ == "__main__":
    main()
