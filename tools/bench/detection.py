"""The peers' side of the rows of detection.go. peer.py runs the function that a task names.

Each returns the call to time and its answers, and reads its inputs from the working folder.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Job: TypeAlias = tuple[Callable[[], object], list[Any]]

MOST_BOXES = 300


def rotated(threads: int) -> Job:
    import cv2

    cv2.setNumThreads(threads)
    rects = [((x, y), (w, h), angle) for x, y, w, h, angle in np.load("boxes.npy").tolist()]
    scores = np.load("scores.npy")

    def call() -> Any:
        return cv2.dnn.NMSBoxesRotated(rects, scores, 0, 0.5)

    def greedy(inside_counts_as_one: bool) -> list[int]:
        def overlaps(a: Any, b: Any) -> bool:
            kind, polygon = cv2.rotatedRectangleIntersection(a, b)
            if kind == cv2.INTERSECT_FULL and inside_counts_as_one:
                return True
            inter = 0.0 if polygon is None else cv2.contourArea(polygon)
            return bool(inter / (np.prod(a[1]) + np.prod(b[1]) - inter) > 0.5)

        kept: list[int] = []
        for i in np.argsort(-scores, kind="stable"):
            near = (k for k in kept if math.dist(rects[i][0], rects[k][0]) < 300)
            if not any(overlaps(rects[i], rects[k]) for k in near):
                kept.append(i)
        return kept

    # OpenCV takes a box inside another for an IoU of 1. The answer is its own but for that.
    assert greedy(inside_counts_as_one=True) == list(call())
    return call, [np.array(greedy(inside_counts_as_one=False))]


def soft(threads: int) -> Job:
    import cv2

    cv2.setNumThreads(threads)
    rects, scores = np.load("boxes.npy").astype(np.int32), np.load("scores.npy")

    def call() -> Any:
        return cv2.dnn.softNMSBoxes(rects, scores, 0, 0, sigma=0.5)

    decayed, kept = call()
    return call, [np.array(kept), np.array(decayed)]


def best_class(threads: int) -> Job:
    import torch
    from torchvision.ops import batched_nms, box_convert

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    output = torch.tensor(np.load("output.npy"))

    def call() -> list[tuple[Any, ...]]:
        # amax is quicker than max, so only the boxes that pass get a class.
        found = []
        for image, best in zip(output, output[:, 4:].amax(1), strict=True):
            indices = (best > 0.25).nonzero()[:, 0]
            rows, scores = image.T[indices], best[indices]
            boxes, classes = rows[:, :4], rows[:, 4:].argmax(1)
            corners = box_convert(boxes, "cxcywh", "xyxy")
            kept = batched_nms(corners, scores, classes, 0.45)[:MOST_BOXES]
            found.append((indices[kept], classes[kept], scores[kept], boxes[kept]))
        return found

    def padded(part: Any, fill: int) -> Any:
        rest = np.full((MOST_BOXES - len(part), *part.shape[1:]), fill, part.numpy().dtype)
        return np.concatenate([part.numpy(), rest]).ravel()

    return call, [
        np.concatenate([padded(part, fill) for part in parts])
        for parts, fill in zip(zip(*call(), strict=True), (-1, -1, 0, 0), strict=True)
    ]
