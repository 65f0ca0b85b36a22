"""Audio files built byte by byte, or by other libraries, so that no test trusts wildear to make its own input."""

import struct

import av
import numpy as np

MOTH_COMMENT = "Recorded at 21:05:09 03/02/2024 (UTC+5:30) by AudioMoth 0123456789ABCDEF at medium gain."
TRIGGERED_COMMENT = MOTH_COMMENT + " Amplitude threshold was 2% with 1s minimum trigger duration."


def sound(frames=4000, channels=1, rate=16000):
    """A rising tone, different in each channel, in a little noise."""
    time = np.arange(frames)[:, None] / rate
    tone = 0.4 * np.sin(2 * np.pi * (200 + 70 * np.arange(channels) + 150 * time) * time)
    return (tone + np.random.default_rng(0).normal(0, 0.02, tone.shape)).astype(np.float32)


def steps(frames=4000):
    return np.rint(sound(frames)[:, 0] * 32768).astype("<i2")


def chunk(name, body, *, size=None, pad=True, order="<"):
    header = name + struct.pack(order + "I", len(body) if size is None else size)
    return header + body + b"\0" * (pad and len(body) % 2)


def fmt(rate=16000, channels=1, bits=16):
    width = channels * bits // 8
    return chunk(b"fmt ", struct.pack("<HHIIHH", 1, channels, rate, rate * width, width, bits))


def riff(*chunks, size=None):
    return chunk(b"RIFF", b"WAVE" + b"".join(chunks), size=size, pad=False)


def wav(path, *, before=b"", after=b"", samples=None, size=None, rate=16000):
    samples = steps() if samples is None else samples
    path.write_bytes(riff(fmt(rate), before, chunk(b"data", samples.tobytes(), size=size), after))
    return path


def comment(text):
    return chunk(b"LIST", b"INFO" + chunk(b"ICMT", text.encode().ljust(384, b"\0")))


def guan(*lines):
    return chunk(b"guan", "\n".join(["GUANO|Version:1.0", *lines]).encode())


def wamd(records):
    return chunk(b"wamd", b"".join(struct.pack("<HI", tag, len(value)) + value for tag, value in records.items()))


def bext(originator=b"Field recorder", when=b"2021-03-0405:06:07", version=1):
    body = bytes(256) + originator.ljust(64, b"\0") + when + struct.pack("<QH", 12345, version)
    return chunk(b"bext", body + bytes(64) + b"\x11" * 10 + bytes(180))


def triggered(path, gaps, *, before=None):
    """`gaps` maps the number of a 512-byte block of the file to the count in its marker."""
    data = bytearray(wav(path, before=comment(TRIGGERED_COMMENT) if before is None else before).read_bytes())
    for block, count in gaps.items():
        data[512 * block : 512 * (block + 1)] = marker(count)
    path.write_bytes(data)
    return path


def marker(count):
    return struct.pack("<32h", *(1 if bit == "1" else -1 for bit in f"{count:032b}"[::-1])) + bytes(448)


def encode(path, samples, rate, codec, *, tags=None, options=None, codec_options=None):
    with av.open(str(path), "w", options=options or {}) as container:
        container.metadata.update(tags or {})
        layout = "mono" if samples.shape[1] == 1 else "stereo"
        stream = container.add_stream(codec, rate=rate, layout=layout, options=codec_options or {})
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples.T), format="fltp", layout=layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def ffmpeg_frames(path):
    with av.open(str(path)) as container:
        return sum(frame.samples for frame in container.decode(audio=0))
