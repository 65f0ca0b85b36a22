"""Choosing segments of AudioSet and VGGSound from their published lists, among the audio on the user's disk."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from wildear.errors import WildearError, warn
from wildear.learning.encoder.recipe import Sound
from wildear.learning.pieces import rank
from wildear.recordings.find import Found, find_recordings

ANIMAL = "/m/0jbk"
ONTOLOGY_FILE = "ontology.json"
VGGSOUND_FILE, AUDIOSET_ENDING = "vggsound.csv", "_segments.csv"
VIDEO_CHARACTERS = 11
# VGGSound's list has no categories, but each of its animal labels begins with the animal.
_VGGSOUND_ANIMAL = re.compile(
    r"(alligators|baltimore oriole|barn swallow|bee|bird|black capped chickadee|bull|canary|cat|cattle|cheetah|chicken"
    r"|chimpanzee|chinchilla|chipmunk|cow|coyote|cricket|crow|cuckoo|dog|donkey|duck|eagle|elephant|elk|ferret|fly|fox"
    r"|francolin|frog|gibbon|goat|goose|horse|lions|magpie|mosquito|mouse (?!clicking)\w+|mynah|otter|owl|parrot"
    r"|penguins|pheasant|pig|pigeon|sea lion|sheep|snake|turkey|warbler|whale|wood thrush|woodpecker"
    r"|zebra)\b"
)


class Segment(NamedTuple):
    video: str
    start: int
    labels: str


def is_segment_list(path: Path) -> bool:
    return path.name == VGGSOUND_FILE or path.name.endswith(AUDIOSET_ENDING)


def segments_on_disk(sound: Sound, listing: Path) -> list[Found]:
    """The audio may lie anywhere under the list's folder, in files that begin with their video's id, or `Y` and it."""
    segments = read_segments(listing)
    chosen = segments
    if sound.select != "all":
        is_animal = _VGGSOUND_ANIMAL.match if listing.name == VGGSOUND_FILE else _audioset_animals(listing)
        chosen = [each for each in segments if is_animal(each.labels)]
    by_video: dict[str, list[Found]] = defaultdict(list)
    for found in find_recordings(listing.parent):
        for video in {found.path.stem[:VIDEO_CHARACTERS], found.path.stem.removeprefix("Y")[:VIDEO_CHARACTERS]}:
            by_video[video].append(found)

    def on_disk(wanted: list[Segment]) -> list[Found]:
        return [found for each in wanted if (found := file_of(each, by_video.get(each.video, [])))]

    files = on_disk(chosen)
    if not files:
        raise WildearError(
            f"None of the {len(chosen):,} segments chosen from {listing} is under {listing.parent}: "
            "put the audio there, in files that begin with their video's id."
        )
    if len(files) < len(chosen):
        warn(f"{len(chosen) - len(files):,} of the {len(chosen):,} segments chosen from {listing} are not on disk.")
    if sound.select == "random":
        every = on_disk(segments)
        if 2 * len(files) > len(every) and 2 * len(chosen) <= len(segments):
            raise WildearError(
                f"Most of the segments of {listing} on disk are animals, so a random choice would be too: "
                "fetch the others as well."
            )
        files = sorted(every, key=lambda found: rank(found.path.name))[: len(files)]
    return list(dict.fromkeys(files))


def read_segments(listing: Path) -> list[Segment]:
    """AudioSet has id, start, end and labels, under comments. VGGSound has id, start, label and split."""
    column = 2 if listing.name == VGGSOUND_FILE else 3
    try:
        with listing.open(encoding="utf-8-sig", newline="") as file:
            rows = (row for row in csv.reader(file, skipinitialspace=True) if row and not row[0].startswith("#"))
            return [Segment(row[0], round(float(row[1])), row[column]) for row in rows]
    except (OSError, ValueError, IndexError) as error:
        raise WildearError(f"{listing} is not a segment list as published ({error}): download it again.") from error


def _audioset_animals(listing: Path) -> Callable[[str], object]:
    path = listing.with_name(ONTOLOGY_FILE)
    try:
        children = {node["id"]: node["child_ids"] for node in json.loads(path.read_bytes())}
        animals = [ANIMAL]
        for node in animals:
            animals += children[node]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise WildearError(f"{path} is missing or is not AudioSet's ontology: download it there.") from error
    subtree = set(animals)
    return lambda labels: subtree.intersection(labels.split(","))


def file_of(segment: Segment, candidates: list[Found]) -> Found | None:
    """A video may have several segments. A name that goes on with a number gives the start, in s or ms."""
    for found in candidates:
        number = re.search(r"\d+", found.path.stem.partition(segment.video)[2])
        if not number or int(number[0]) in (segment.start, 1000 * segment.start):
            return found
    return None
