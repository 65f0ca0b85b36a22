"""An encoder as ONNX graphs: one in single precision, and one with eight-bit products."""
