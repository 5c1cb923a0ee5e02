"""ONNX Runtime's side of the rows in trained.go, with its default optimisations."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime


def serve(threads: int) -> tuple[Callable[[], object], list[Any]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3  # errors only
    session = onnxruntime.InferenceSession("model.onnx", options)
    inputs = {port.name: np.load(f"input{i}.npy") for i, port in enumerate(session.get_inputs())}
    return lambda: session.run(None, inputs), session.run(None, inputs)
