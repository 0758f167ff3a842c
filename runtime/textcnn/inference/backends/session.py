"""ONNX Runtime, set up to behave inside someone else's process."""

import os
from typing import Any

from textcnn.errors import MissingExtraError, ModelFileError

# Read once, when the library loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def open_session(graph: bytes, name: str, *, keeps_memory: bool = True) -> Any:
    try:
        import onnxruntime
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{name} needs ONNX Runtime. Run: pip install onnxruntime"
        ) from error
    options = onnxruntime.SessionOptions()
    # With a pool of its own a session spins after each call, and does not survive fork.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_cpu_mem_arena = keeps_memory
    # Shapes differ from call to call, so remembered allocation plans would only pile up.
    options.enable_mem_pattern = False
    # Left to guess, it would also take a format of its own, which we have not checked.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    try:
        return onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # its errors share no base class
        raise ModelFileError(f"{name} is damaged ({error}). Export the model again.") from error
