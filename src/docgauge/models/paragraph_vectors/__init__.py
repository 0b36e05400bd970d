"""Paragraph Vectors: `model` is the method, `examples` feeds it, and `graph` and `fused` are its two kernels."""
