"""Find, stream and write audio, with its recorder's metadata."""
