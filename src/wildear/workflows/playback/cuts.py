"""Where in its recording each call's clip, its control and its context lie."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wildear.annotations.event import Event, gaps
from wildear.benchmarks.cutting import NOISE_MARGIN
from wildear.denoising.grid import Grid, apparent_rate
from wildear.dsp.types import Floats
from wildear.errors import WildearError
from wildear.recordings.reader import Recording
from wildear.workflows.playback.calls import Selected

CONTEXT_SECONDS = 9.0  # beyond what the gate and the mask network can hear
CONTEXTS_A_GROUP = 4  # calls share one pass of the denoiser, up to a length that bounds its memory
MOST_CONTROLS_TRIED = 20
LEAST_CLEARANCE = 0.1  # seconds between a control and any event, where `NOISE_MARGIN` leaves no room
NO_ROOM = "no control: no stretch of sound this long is clear of selections"
UNCHECKED = "no control: the table is wildear's own result, unedited, so its gaps may hold missed calls"


@dataclass(frozen=True)
class Cut:
    """Ranges of a recording's frames."""

    call: range
    clip: range
    control: range | None
    channel: int | None
    remarks: tuple[str, ...]


def read_frames(recording: Recording, frames: range, channel: int | None) -> Floats:
    samples = recording.read(frames.start / recording.rate, frames.stop / recording.rate)
    return samples if channel is None else samples[:, [channel]]


class Cutter:
    """Cuts for the calls of one recording."""

    def __init__(self, recording: Recording, selected: Selected, *, margin: float) -> None:
        self.recording = recording
        self.margin = round(margin * recording.rate)
        self.events = np.array([(call.event.start, call.event.end) for call in selected.calls]) * recording.rate
        self.no_control = NO_ROOM if selected.marked else UNCHECKED
        marked = selected.marked or [Event(0, recording.duration)]
        # A call marked in one channel is heard in the others, so a control keeps clear of them all.
        self.far, self.near = (
            np.rint(np.reshape(gaps(marked, recording.duration, clearance), (-1, 2)) * recording.rate).astype(np.int64)
            for clearance in (NOISE_MARGIN, LEAST_CLEARANCE)
        )

    def cut(self, event: Event) -> Cut:
        rate, frames = self.recording.rate, self.recording.frames
        call = range(round(event.start * rate), min(round(event.end * rate), frames))
        self._check(event, call)
        clip = range(max(call.start - self.margin, 0), min(call.stop + self.margin, frames))
        far = self._control(self.far, clip, event.channel)
        control = far or self._control(self.near, clip, event.channel)
        overlapping = ((self.events[:, 0] < clip.stop) & (self.events[:, 1] > clip.start)).sum()
        is_cut_off = round(event.end * rate) > frames
        remarks = {
            "the recording ends before the selection does": is_cut_off,
            "the recording has no room for the whole margin": not is_cut_off
            and len(clip) < len(call) + 2 * self.margin,
            "the clip overlaps another selection": overlapping > 1,
            "the control is close to a selection, and may hold its echo": control != far,
            self.no_control: control is None,
        }
        return Cut(call, clip, control, event.channel, tuple(remark for remark, holds in remarks.items() if holds))

    def _check(self, event: Event, call: range) -> None:
        recording = self.recording
        selection = f"The selection at {event.start:.3f} s of {recording.path}"
        if call.start >= recording.frames:
            raise WildearError(
                f"{selection} lies past its end at {recording.duration:.3f} s: check that the table is its own."
            )
        if not call:
            raise WildearError(f"{selection} is a point, and has no length to cut: give it a start and an end.")
        if event.channel is not None and event.channel >= recording.channels:
            raise WildearError(
                f"{selection} is in channel {event.channel + 1} of only {recording.channels}: "
                "check that the table is its own."
            )

    def _control(self, free: NDArray[np.int64], clip: range, channel: int | None) -> range | None:
        """The nearest stretch in `free` that is as long as the clip, and is not a recorder's digital silence."""
        roomy = free[free[:, 1] - free[:, 0] >= len(clip)]
        starts = np.clip(clip.start, roomy[:, 0], roomy[:, 1] - len(clip))
        nearest = starts[np.argsort(np.abs(starts - clip.start), kind="stable")[:MOST_CONTROLS_TRIED]]
        controls = (range(start, start + len(clip)) for start in nearest.tolist())
        return next((each for each in controls if read_frames(self.recording, each, channel).any()), None)


def contexts(cuts: Sequence[Cut], recording: Recording) -> Iterator[range]:
    """For each of these cuts, in order of time, the frames to denoise. Neighbours get the same."""
    # A denoiser hears a low rate sped up, and so reaches further into it.
    reach = math.ceil(CONTEXT_SECONDS * max(recording.rate, apparent_rate(recording.rate)))
    groups: list[list[range]] = []
    for clip in (cut.clip for cut in cuts):
        if not groups or clip.stop - groups[-1][0].start > CONTEXTS_A_GROUP * reach:
            groups.append([])
        groups[-1].append(clip)
    # On the grid of the whole recording, a clip comes out as it would if all were denoised.
    step = Grid.at(recording.rate).step
    for group in groups:
        start = max(group[0].start - reach, 0) // step * step
        yield from [range(start, min(max(clip.stop for clip in group) + reach, recording.frames))] * len(group)
