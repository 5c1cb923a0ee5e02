"""The peers' side of the whole-model rows. peer.py runs the function that a task names.

Each returns the fields of peer.py's Job, and reads its inputs from the working folder.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

Job: TypeAlias = tuple[Callable[[], object], list[Any]]
JobWithCopies: TypeAlias = tuple[Callable[[], object], list[Any], Callable[[Any], object]]

DEVICE = sys.argv[3]  # as in peer.py

# models.go knows these too.
RATE, DECAY, CHECKED_STEPS, IDLE = 3e-3, 0.01, 3, 1e-6
SIDE, MIN_SCORE, IOU = 416, 0.25, 0.45


def normed_step(threads: int) -> JobWithCopies:
    return transformer_step(threads, normed=True)


def transformer_step(threads: int, *, normed: bool = False) -> JobWithCopies:
    import torch
    from torch.nn import functional

    torch.set_num_threads(threads)
    torch.set_grad_enabled(True)
    arrays = {file.stem: torch.tensor(np.load(file)) for file in Path().glob("*.npy")}
    batch = arrays.pop("images"), arrays.pop("labels")
    arrays = {name: array.to(DEVICE) for name, array in arrays.items()}
    images, labels = (array.to(DEVICE) for array in batch)
    weights = [w.requires_grad_() for name, w in arrays.items() if ".running_" not in name]
    solver = torch.optim.AdamW(
        weights, RATE, weight_decay=DECAY, fused=True, capturable=DEVICE == "cuda"
    )

    def convolve(x: Any, name: str) -> Any:
        w, bias = arrays[f"{name}.weight"], arrays[f"{name}.bias"]
        x = functional.conv2d(x, w, None if normed else bias)
        if normed:
            mean, variance = arrays[f"{name}.running_mean"], arrays[f"{name}.running_var"]
            scale = arrays[f"{name}.scale"]
            x = functional.batch_norm(x, mean, variance, scale, bias, training=True)
        return functional.max_pool2d(x, 2).relu_()

    def linear(x: Any, name: str) -> Any:
        return functional.linear(x.flatten(1), arrays[f"{name}.weight"], arrays[f"{name}.bias"])

    def drop(x: Any) -> Any:
        return functional.dropout(x, 0.5) if dropping else x

    def step() -> Any:
        solver.zero_grad()
        x = linear(convolve(convolve(images, "look1"), "look2"), "look3").relu_()
        grid = functional.affine_grid(linear(x, "theta").view(-1, 2, 3), images.shape, False)
        x = functional.grid_sample(images, grid, align_corners=False)
        x = linear(drop(convolve(convolve(x, "class1"), "class2")), "class3").relu_()
        loss = functional.cross_entropy(linear(drop(x), "logits"), labels)
        loss.backward()
        solver.step()
        return loss.detach()

    def with_copies(work: Callable[[], Any]) -> float:
        images.copy_(batch[0])  # which does nothing on the CPU
        labels.copy_(batch[1])
        return float(work().item())

    dropping = False
    losses = np.array([with_copies(step) for _ in range(CHECKED_STEPS)])
    dropping = normed
    solver.param_groups[0]["lr"] *= IDLE
    return step, [losses], with_copies


def yolo(threads: int) -> Job:
    import cv2

    cv2.setNumThreads(threads)
    network = cv2.dnn.readNetFromDarknet("yolov3-tiny.cfg", "yolov3-tiny.weights")
    outputs = network.getUnconnectedOutLayersNames()
    jpeg = np.fromfile("dog_416x416.jpg", np.uint8)

    def detect(bgr: Any) -> list[Any]:
        network.setInput(cv2.dnn.blobFromImage(bgr, 1 / 255, (SIDE, SIDE), swapRB=True))
        rows = np.concatenate(network.forward(outputs))
        at, classes = np.nonzero(rows[:, 5:] > MIN_SCORE)
        scores, centres, sizes = rows[at, 5 + classes], SIDE * rows[at, :2], SIDE * rows[at, 2:4]
        boxes = np.hstack([centres - sizes / 2, sizes])
        kept = cv2.dnn.NMSBoxesBatched(boxes, scores, classes, MIN_SCORE, IOU)
        boxes[:, 2:] += boxes[:, :2]
        return [classes[kept], scores[kept], boxes[kept]]

    # JPEG decoders differ by a few levels, so the answer is for the pixels that we decoded.
    return lambda: detect(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), detect(np.load("bgr.npy"))
