"""Record the peers' RoIAlign and OpenCV's letterbox for regions_test.go. Run it with "make golden".

The archive holds the inputs, named by one word, and the cases. Those of RoIAlign are named
"PEER BOXES SAMPLES ALIGNED", and those of OpenCV "opencv PICTURE HEIGHT WIDTH LETTERBOX".
"""

import sys
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
import onnxruntime
import torch
import torchvision
from numpy.typing import NDArray
from onnx import TensorProto, helper

Array: TypeAlias = NDArray[Any]

# The test knows these too.
SCALE, FILL = 0.25, 114
BINS = (3, 7)

BOXES = 12


def make_inputs() -> dict[str, Array]:
    """Make boxes that cross the edges. The whole ones put samples exactly on them."""
    rng = np.random.default_rng(1)
    starts = rng.uniform(-12, 40, (BOXES, 2))
    boxes = np.hstack([starts, starts + rng.uniform(0, 70, (BOXES, 2))]).astype(np.float32)
    boxes[0], boxes[1] = 0, [9, 9, 10, 11]
    whole = 4 * np.round(boxes / 4)
    whole[1], whole[2] = [40, 30, 8, 4], [-8, -8, 48, 40]
    return {
        "src": rng.standard_normal((2, 2, 9, 11), np.float32),
        "any": boxes,
        "whole": whole,
        "items": rng.integers(0, 2, BOXES),
        "upstream": rng.standard_normal((BOXES, 2, *BINS), np.float32),
        "wide": rng.integers(0, 256, (19, 45, 3), np.uint8),
        "tall": rng.integers(0, 256, (9, 5, 3), np.uint8),
    }


def onnx_roi_align(src: Array, boxes: Array, items: Array, samples: int, aligned: bool) -> Array:
    feeds = {"src": src, "boxes": boxes, "items": items}
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for name, a in feeds.items()
    ]
    node = helper.make_node(
        "RoiAlign",
        list(feeds),
        ["bins"],
        coordinate_transformation_mode="half_pixel" if aligned else "output_half_pixel",
        output_height=BINS[0],
        output_width=BINS[1],
        sampling_ratio=samples,
        spatial_scale=SCALE,
    )
    output = helper.make_tensor_value_info("bins", TensorProto.FLOAT, None)
    model = helper.make_model(
        helper.make_graph([node], "roi_align", inputs, [output]),
        opset_imports=[helper.make_opsetid("", 16)],
        ir_version=8,
    )
    bins: Array = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]
    return bins


def opencv_input(picture: Array, height: int, width: int, letterbox: bool) -> Array:
    """Resize in floats, so that nothing is rounded to bytes."""
    h, w = height, width
    if letterbox:
        scale = min(height / picture.shape[0], width / picture.shape[1])
        h, w = round(picture.shape[0] * scale), round(picture.shape[1] * scale)
    top, left = (height - h) // 2, (width - w) // 2
    resized = cv2.resize(picture.astype(np.float32), (w, h))
    bars = (top, height - h - top, left, width - w - left)
    boxed = cv2.copyMakeBorder(resized, *bars, cv2.BORDER_CONSTANT, value=(FILL,) * 3)
    blob: Array = cv2.dnn.blobFromImage(boxed, 1 / 255)
    return blob


def main() -> None:
    arrays = make_inputs()
    src, items = torch.tensor(arrays["src"], requires_grad=True), arrays["items"]
    for boxes in ("any", "whole"):
        rois = torch.tensor(np.hstack([items[:, None].astype(np.float32), arrays[boxes]]))
        for samples in (0, 2):
            for aligned in (False, True):
                case = f"{boxes} {samples} {aligned}"
                bins = torchvision.ops.roi_align(src, rois, BINS, SCALE, samples, aligned)
                (gradient,) = torch.autograd.grad(bins, src, torch.tensor(arrays["upstream"]))
                arrays[f"torchvision {case}"] = bins.detach().numpy()
                arrays[f"torchvision {case}:dSrc"] = gradient.numpy()
                if boxes == "any":
                    arrays[f"onnxruntime {case}"] = onnx_roi_align(
                        arrays["src"], arrays[boxes], items, samples, aligned
                    )
    for picture in ("wide", "tall"):
        for letterbox in (False, True):
            blob = opencv_input(arrays[picture], 13, 16, letterbox)
            arrays[f"opencv {picture} 13 16 {letterbox}"] = blob
    np.savez_compressed(Path(sys.argv[1]) / "regions.npz", allow_pickle=False, **arrays)
    print(
        f"Recorded torchvision {torchvision.__version__}, ONNX Runtime {onnxruntime.__version__},"
        f" OpenCV {cv2.__version__}"
    )


if __name__ == "__main__":
    main()
