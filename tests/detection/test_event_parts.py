"""Matching, peaks, sliding windows and gradients, on numbers made for them."""

import numpy as np
import pytest

from wildear.annotations import Event
from wildear.recognition.detection import peaks
from wildear.recognition.detection.found import Findings
from wildear.recognition.detection.matching import Tally, f1_interval, match_events, tally_events
from wildear.recognition.detection.network import Network
from wildear.recognition.detection.peaks import Decoding
from wildear.recognition.detection.sliding import Embedded, slide
from wildear.recognition.head import Head


def test_events_match_once_by_label_and_best_overlap():
    annotated = [Event(1, 2, "a"), Event(5, 6, "b"), Event(8, 8, "a"), Event(10, 14, "a")]
    found = [Event(1, 1.5, "a"), Event(1, 1.9, "a"), Event(5, 6, "a"), Event(7.9, 8.1, "a"), Event(10, 11, "a")]
    assert match_events(found, annotated) == [(1, 0), (3, 2)]
    assert tally_events(found, annotated, unknown=[(5.5, 7)]) == {"a": Tally(2, 4, 3), "b": Tally(0, 0, 1)}


def test_a_call_on_both_channels_is_no_false_alarm():
    found = [Event(1, 2, "a", 0), Event(1, 2, "a", 1), Event(4, 5, "a", 1)]
    assert tally_events(found, [Event(1, 2, "a")]) == {"a": Tally(1, 2, 1)}


def test_interval_is_wide_for_few_calls_and_for_groups_that_disagree():
    assert f1_interval([Tally(3, 3, 3)] * 2)[0] < 0.9 < f1_interval([Tally(300, 300, 300)] * 2)[0]
    low, high = f1_interval([Tally(100, 100, 100), Tally(20, 100, 100)] * 2)
    assert low < 0.45 and high > 0.75


def arches(spans, steps):
    scores = np.zeros((steps, 1, 2, 1), np.float32)
    for start, end in spans:
        scores[start:end, 0, 0] = 1
        scores[start:end, 0, 1, 0] = np.sin(np.pi * (np.arange(end - start) + 0.5) / (end - start)) ** 2
    return scores


@pytest.mark.parametrize("size", [7, 64, 1000])
def test_touching_calls_are_split_whatever_the_blocks(size, monkeypatch):
    monkeypatch.setattr(peaks, "STRETCH", 50)
    spans = [(0, 9), (45, 56), (56, 65), (100, 301), (391, 400)]
    scores = arches(spans, 400)
    found = [peak for _, peak in Decoding().stream(scores[at : at + size] for at in range(0, 400, size))]
    assert np.array([peak[:2] for peak in found if peak.score > 0.5]) == pytest.approx(np.array(spans), abs=0.5)


def slid(calls, hop, duration=30):
    def windows():
        for start in (round(index * hop, 6) for index in range(int((duration - 3) / hop + 1.001))):
            has_call = any(start < end - 1e-9 and first + 1e-9 < start + 3 for first, end in calls)
            yield Embedded(start, round(start + 3, 6), 0, np.float32([4 if has_call else -4]))

    head = Head(weights=np.ones((1, 1), np.float32), bias=np.zeros(1, np.float32), multi_label=True)
    return Findings.of(slide(windows(), head, [0.5], hop), [0.5])


@pytest.mark.parametrize(
    ("calls", "hop", "expected"),
    [
        ([(10, 10.3)], 0.1, [(10.0, 10.3)]),
        ([(10, 10.3)], 1.5, [(9.0, 10.5)]),
        ([(10, 10.3)], 3, [(9.0, 12.0)]),
        ([(8.9, 9.1)], 3, [(6.0, 12.0)]),
        ([(10, 10.3), (16, 21)], 0.1, [(10.0, 10.3), (16.0, 21.0)]),
        ([(0.5, 0.8), (29, 29.5)], 0.1, [(0.0, 0.8), (29.0, 30.0)]),
    ],
)
def test_windows_merge_into_events_that_begin_near_the_call(calls, hop, expected):
    assert slid(calls, hop).detected[["start", "end"]].tolist() == expected


def test_best_windows_below_the_threshold_are_kept():
    findings = slid([], 0.1)
    assert not len(findings.detected) and findings.below["score"].tolist() == [0.018] * 3


def test_gradients_agree_with_differences():
    random = np.random.default_rng(0)
    network = Network({name: each.astype(float) for name, each in Network.begin(5, 2, 3, random).weights.items()})
    rows, trace = random.normal(size=(40, 5)), []
    slope = random.normal(size=network.logits(rows, 2, trace).shape)
    for name, gradient in network.gradients(rows, 2, trace, slope).items():
        direction = random.normal(size=gradient.shape) * 1e-7
        moved = Network(network.weights | {name: network.weights[name] + direction})
        change = np.sum((moved.logits(rows, 2) - network.logits(rows, 2)) * slope)
        assert change == pytest.approx(np.sum(gradient * direction), rel=1e-3)
