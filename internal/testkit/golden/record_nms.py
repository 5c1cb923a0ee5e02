"""Record torchvision's and ONNX Runtime's answers for nms_test.go. Run it with "make golden".

The archive holds the inputs, named by one word, and the cases, named "PEER CALL IOU".
"""

import sys
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnxruntime
import torch
import torchvision
from numpy.typing import NDArray
from onnx import TensorProto, helper

Array: TypeAlias = NDArray[Any]

# The test knows these too.
MIN_SCORE = 0.25
MAX_PER_CLASS = 40

BOXES, CLASSES = 300, 3


def make_inputs() -> dict[str, Array]:
    """Make clusters on a lattice, so that many IoUs equal a threshold exactly."""
    rng = np.random.default_rng(1)
    centres = rng.integers(0, 60, (20, 2)).repeat(BOXES // 20, 0) + rng.integers(0, 4, (BOXES, 2))
    sizes = 2 * rng.integers(2, 7, (BOXES, 2))
    return {
        "centred": np.hstack([centres, sizes]).astype(np.float32),
        "corners": np.hstack([centres - sizes / 2, centres + sizes / 2]).astype(np.float32),
        "scores": rng.random((BOXES, CLASSES), np.float32),
        "tied": rng.integers(0, 8, BOXES).astype(np.float32),
        "classes": rng.integers(0, CLASSES, BOXES),
    }


def onnx_nms(boxes: Array, scores: Array, iou: float, centred: bool) -> Array:
    """Return box * CLASSES + class for each selection, best first."""
    feeds = {
        "boxes": boxes[None],
        "scores": scores.T[None].copy(),
        "most": np.array([MAX_PER_CLASS], np.int64),
        "iou": np.array([iou], np.float32),
        "least": np.array([MIN_SCORE], np.float32),
    }
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for name, a in feeds.items()
    ]
    node = helper.make_node("NonMaxSuppression", list(feeds), ["kept"], center_point_box=centred)
    output = helper.make_tensor_value_info("kept", TensorProto.INT64, None)
    model = helper.make_model(
        helper.make_graph([node], "nms", inputs, [output]),
        opset_imports=[helper.make_opsetid("", 11)],
        ir_version=8,
    )
    rows = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]
    kept: Array = rows[:, 2] * CLASSES + rows[:, 1]
    return kept[np.argsort(-scores.ravel()[kept])]


def main() -> None:
    arrays = make_inputs()
    corners, scores, tied, classes = (
        torch.from_numpy(arrays[name]) for name in ("corners", "scores", "tied", "classes")
    )
    for iou in (0.0, 0.25, 0.5, 0.75, 1.0):
        arrays[f"torchvision nms {iou}"] = torchvision.ops.nms(corners, tied, iou).numpy()
        batched = torchvision.ops.batched_nms(corners, scores[:, 0], classes, iou)
        arrays[f"torchvision batched_nms {iou}"] = batched.numpy()
        for boxes in ("corners", "centred"):
            kept = onnx_nms(arrays[boxes], arrays["scores"], iou, boxes == "centred")
            arrays[f"onnxruntime {boxes} {iou}"] = kept
    np.savez_compressed(Path(sys.argv[1]) / "nms.npz", allow_pickle=False, **arrays)
    print(f"Recorded torchvision {torchvision.__version__}, ONNX Runtime {onnxruntime.__version__}")


if __name__ == "__main__":
    main()
