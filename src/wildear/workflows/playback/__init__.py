"""Annotated calls as clips for playback experiments."""

from wildear.workflows.playback.run import denoise_selections, run_selections

__all__ = ["denoise_selections", "run_selections"]
