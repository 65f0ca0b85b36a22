"""One kind of `Recording` a decoder. `reader.open_recording` chooses among them."""
