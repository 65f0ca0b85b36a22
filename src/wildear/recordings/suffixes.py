"""What a file's name says about its contents. All suffixes are in lower case."""

WAV = frozenset({".wav", ".wave", ".bwf", ".rf64"})
AIFF = frozenset({".aif", ".aiff", ".aifc"})
FLAC = frozenset({".flac"})
LOSSY = frozenset({".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac"})
AUDIO = WAV | AIFF | FLAC | LOSSY

# Recorders' own formats, and what to do about each.
PROPRIETARY = {
    ".wac": "convert it to WAV with Kaleidoscope",
    ".w4v": "convert it to WAV with Kaleidoscope",
    ".sud": "convert it to WAV with SoundTrap Host",
    ".zc": "it holds zero crossings and no waveform, so use a full-spectrum recording",
}
