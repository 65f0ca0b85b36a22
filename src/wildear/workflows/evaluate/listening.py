"""A mistake to look at and listen to."""

import io
from base64 import b64encode
from typing import Any

from matplotlib.image import imsave

from wildear.dsp.types import Floats
from wildear.errors import WildearError
from wildear.recordings.reader import open_recording
from wildear.recordings.timeline import expansion_of
from wildear.workflows.evaluate.result import Mistake
from wildear.workflows.report.figure import colour_scale, spectrogram
from wildear.workflows.report.listening import encode_for_players, playing_speed

MOST_SECONDS, CONTEXT_SECONDS = 8.0, 0.5  # of listening


def card(mistake: Mistake, time_expansion: float | None) -> dict[str, Any]:
    try:
        recording = open_recording(mistake.path, quiet=True)
        factor = expansion_of(recording, time_expansion)
        pace = playing_speed(recording.rate)
        context = CONTEXT_SECONDS * pace * (None in (mistake.truth, mistake.found))
        first = max(mistake.start - context, 0)
        end = recording.duration if mistake.end is None else mistake.end
        read = recording.read(first, max(min(end + context, first + MOST_SECONDS * pace), first + 0.02 * pace))
    except WildearError as error:
        return {"mistake": mistake, "problem": str(error)}
    if not len(read):
        return {"mistake": mistake, "problem": "It has no sound."}
    channel = (
        int(read.var(axis=0).argmax()) if mistake.channel is None else min(mistake.channel, recording.channels - 1)
    )
    sound, seconds = read[:, channel] - read[:, channel].mean(), len(read) / recording.rate
    return {
        "mistake": mistake,
        "channel": channel + 1 if recording.channels > 1 else None,
        "first": first,
        "last": first + seconds,
        "top_khz": recording.rate * factor / 2000,
        "speed": pace / factor,
        "box": [round(100 * min((time - first) / seconds, 1), 2) for time in (mistake.start, end)] if context else None,
        "picture": b64encode(_picture(sound)).decode(),
        "sound": b64encode(encode_for_players([sound], recording.rate)[0]).decode(),
    }


def _picture(sound: Floats) -> bytes:
    levels, file = spectrogram(sound), io.BytesIO()
    lowest, loudest = colour_scale(levels)
    imsave(file, levels, vmin=lowest, vmax=loudest, cmap="magma", origin="lower", format="webp")
    return file.getvalue()
