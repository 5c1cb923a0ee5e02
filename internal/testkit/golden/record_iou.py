"""Record torchvision's and OpenCV's answers for iou_test.go. Run it with "make golden"."""

import math
import sys
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
import torch
import torchvision
from numpy.typing import NDArray
from torchvision import ops

Array: TypeAlias = NDArray[Any]

CLUSTERS, MEMBERS = 6, 10


def clusters(rng: np.random.Generator) -> Array:
    """Make rotated boxes, in clusters that do not touch each other."""
    objects = np.hstack(
        [
            400 * np.arange(CLUSTERS)[:, None] + rng.uniform(100, 200, (CLUSTERS, 2)),
            rng.uniform(40, 120, (CLUSTERS, 2)),
            rng.uniform(-180, 180, (CLUSTERS, 1)),
        ]
    )
    noise = rng.normal(0, [8, 8, 4, 4, 9], (CLUSTERS * MEMBERS, 5))
    boxes: Array = (objects.repeat(MEMBERS, 0) + noise).astype(np.float32)
    return boxes


def complete_loss(a: Any, b: Any) -> Any:
    """Return torchvision's CIoU loss, but with a gradient through its weight alpha too."""
    slant = [torch.atan((x[:, 2] - x[:, 0]) / (x[:, 3] - x[:, 1])) for x in (a, b)]
    v = 4 / math.pi**2 * (slant[0] - slant[1]) ** 2
    loss = ops.distance_box_iou_loss(a, b) + v * v / (1 - ops.box_iou(a, b).diagonal() + v)
    assert torch.allclose(loss, ops.complete_box_iou_loss(a, b), rtol=0, atol=1e-6)
    return loss


def record_losses(arrays: dict[str, Array]) -> None:
    a = torch.tensor(arrays["corners"], dtype=torch.float64, requires_grad=True)
    b = torch.tensor(arrays["targets"], dtype=torch.float64, requires_grad=True)
    for name, loss in {
        "PlainIoU": 1 - ops.box_iou(a, b).diagonal(),
        "GIoU": ops.generalized_box_iou_loss(a, b),
        "DIoU": ops.distance_box_iou_loss(a, b),
        "CIoU": complete_loss(a, b),
    }.items():
        arrays[name] = loss.detach().numpy()
        arrays[f"{name} slopes"] = torch.cat(torch.autograd.grad(loss.sum(), [a, b])).numpy()
    arrays["CIoU"] = ops.complete_box_iou_loss(a, b).detach().numpy()


def record_rotated(arrays: dict[str, Array]) -> None:
    rects = [((x, y), (w, h), angle) for x, y, w, h, angle in arrays["rotated"].tolist()]

    def iou(a: Any, b: Any) -> float:
        # OpenCV rounds corners to float32, which costs least about the origin.
        gap = (b[0][0] - a[0][0], b[0][1] - a[0][1])
        _, polygon = cv2.rotatedRectangleIntersection(((0, 0), *a[1:]), (gap, *b[1:]))
        inter = 0.0 if polygon is None else cv2.contourArea(polygon)
        return float(inter / (math.prod(a[1]) + math.prod(b[1]) - inter))

    arrays["rotated IoU"] = np.array([[iou(a, b) for b in rects] for a in rects], np.float32)
    for limit in (0.3, 0.5):
        kept = cv2.dnn.NMSBoxesRotated(rects, arrays["scores"].tolist(), 0, limit)
        arrays[f"rotated kept {limit}"] = np.array(kept)


def record_soft(arrays: dict[str, Array]) -> None:
    corners = arrays["corners"].astype(int)
    rects = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]).tolist()
    for name, method in {
        "linear": cv2.dnn.SOFT_NMSMETHOD_SOFTNMS_LINEAR,
        "Gaussian": cv2.dnn.SOFT_NMSMETHOD_SOFTNMS_GAUSSIAN,
    }.items():
        scores = arrays["scores"].tolist()
        decayed, kept = cv2.dnn.softNMSBoxes(rects, scores, 0.01, 0.3, 0, 0.5, method)
        arrays[f"{name} kept"], arrays[f"{name} scores"] = np.array(kept), np.array(decayed)


def record_best_class(arrays: dict[str, Array]) -> None:
    rows = torch.tensor(arrays["packed"][0]).T
    scores, classes = rows[:, 4:].max(1)
    passing = torch.nonzero(scores > 0.6)[:, 0]
    boxes = ops.box_convert(rows[passing, :4], "cxcywh", "xyxy")
    kept = passing[ops.batched_nms(boxes, scores[passing], classes[passing], 0.45)]
    arrays["packed kept"] = torch.stack([kept, classes[kept]], 1).numpy()


def main() -> None:
    rng = np.random.default_rng(2)
    rotated = clusters(rng)
    centres, sizes, n = rotated[:, :2], rotated[:, 2:4], len(rotated)
    corners = np.hstack([centres - sizes / 2, centres + sizes / 2]).round()
    arrays = {
        "rotated": rotated,
        "corners": corners,
        "targets": np.roll(corners, 3, 0),
        "scores": rng.random(n, np.float32),
        "packed": np.vstack([rotated[:, :4].T, rng.random((3, n), np.float32)])[None],
    }
    arrays["IoU"] = ops.box_iou(torch.tensor(corners), torch.tensor(corners)).numpy()
    for record in (record_losses, record_rotated, record_soft, record_best_class):
        record(arrays)
    np.savez_compressed(Path(sys.argv[1]) / "iou.npz", allow_pickle=False, **arrays)
    print(f"Recorded torchvision {torchvision.__version__}, OpenCV {cv2.__version__}")


if __name__ == "__main__":
    main()
