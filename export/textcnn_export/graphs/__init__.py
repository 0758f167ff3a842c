"""The ONNX graphs of a model file: the traced one, and the folded one."""
