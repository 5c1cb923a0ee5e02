"""The peers' side of the rows of regions.go. peer.py runs the function that a task names.

Each returns the call to time and its answers, and reads its inputs from the working folder.
"""

import ctypes
import platform
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Job: TypeAlias = tuple[Callable[[], object], list[Any]]

# regions.go knows these too.
BINS, SAMPLES, SCALE = 7, 2, 1 / 16
SIDE, FILL = 640, 114


def pool(threads: int, gradient: bool) -> tuple[Any, Callable[[], Any]]:
    import torch
    from torchvision import ops

    torch.set_num_threads(threads)
    torch.set_grad_enabled(gradient)
    src = torch.tensor(np.load("src.npy"), requires_grad=gradient)
    rois = torch.tensor(np.load("rois.npy"))
    return src, lambda: ops.roi_align(src, rois, BINS, SCALE, SAMPLES, aligned=True)


def roi_align(threads: int) -> Job:
    _, call = pool(threads, gradient=False)
    return call, [call().numpy()]


def roi_align_grad(threads: int) -> Job:
    import torch

    src, forward = pool(threads, gradient=True)
    bins, upstream = forward(), torch.tensor(np.load("upstream.npy"))

    def call() -> Any:
        return torch.autograd.grad(bins, src, upstream, retain_graph=True)[0]

    return call, [call().numpy()]


def keep_freed_memory() -> None:
    """Stop glibc from returning large blocks, or page faults take most of blobFromImage's time."""
    trim_threshold, mmap_threshold = -1, -3
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 28)
        ctypes.CDLL(None).mallopt(mmap_threshold, 1 << 25)


def letterbox(threads: int) -> Job:
    import cv2

    cv2.setNumThreads(threads)
    keep_freed_memory()
    bgr = np.load("bgr.npy")
    height = round(SIDE * bgr.shape[0] / bgr.shape[1])
    top = (SIDE - height) // 2
    bars = (top, SIDE - height - top, 0, 0)
    resized, boxed = np.zeros((height, SIDE, 3), np.uint8), np.zeros((SIDE, SIDE, 3), np.uint8)

    def call() -> Any:
        cv2.resize(bgr, (SIDE, height), resized)
        cv2.copyMakeBorder(resized, *bars, cv2.BORDER_CONSTANT, boxed, (FILL,) * 3)
        return cv2.dnn.blobFromImage(boxed, 1 / 255, swapRB=True)

    return call, [call()]
