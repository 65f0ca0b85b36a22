"""How much a frozen encoder knows: test accuracy of a logistic regression on its standardised vectors.

    python benchmarks/encoder_probe.py DATA/classify default openai/whisper-base my-encoder/stage-1

Each folder of DATA/classify has a labels.csv. The probe sees the train rows only, one view, and nothing is tuned.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import wildear
from wildear.cores import count_workers, single_threaded_blas
from wildear.recognition.labels import read_labels
from wildear.recordings.reader import open_recording


def read_clips(folder, scored):
    clips = [clip for clip in read_labels(folder / "labels.csv").clips if clip.split in ("train", scored)]
    recordings = {path: open_recording(path) for path in {clip.path for clip in clips}}
    sounds = [(recordings[clip.path].read(clip.start, clip.end)[:, 0], recordings[clip.path].rate) for clip in clips]
    return sounds, np.array([clip.label for clip in clips]), np.array([clip.split == "train" for clip in clips])


def accuracy(encoder, sounds, labels, is_training, workers):
    with single_threaded_blas(), ThreadPoolExecutor(count_workers(workers)) as pool:
        vectors = np.stack(list(pool.map(lambda sound: encoder.embed_clip(*sound), sounds)))
        probe = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        return probe.fit(vectors[is_training], labels[is_training]).score(vectors[~is_training], labels[~is_training])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("encoders", nargs="+")
    parser.add_argument("--pooling", default="layers")
    parser.add_argument("--precision", default="fast")
    parser.add_argument("--split", default="test", help="The rows to score.")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    sets = {
        path.parent.name: read_clips(path.parent, options.split) for path in sorted(options.folder.glob("*/labels.csv"))
    }
    sets = {name: clips for name, clips in sets.items() if not clips[2].all()}
    for name in options.encoders:
        encoder = wildear.load_encoder(name, pooling=options.pooling, precision=options.precision)
        scores = {key: accuracy(encoder, *clips, options.workers) for key, clips in sets.items()}
        scores["mean"] = np.mean(list(scores.values()))
        print(json.dumps({"encoder": name} | {key: round(float(each), 3) for key, each in scores.items()}), flush=True)


if __name__ == "__main__":
    main()
