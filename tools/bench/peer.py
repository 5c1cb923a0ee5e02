"""One peer of the benchmark: answers requests, a line of JSON each, on standard input.

The arguments are the peer's name, its number of threads and PyTorch's device. Inputs
and answers are .npy files in the working folder. Whatever a careful user would do once is left
out of the timed call: converting layouts, building matrices and sessions, allocating outputs.
"""

import importlib
import json
import math
import runpy
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
DEVICE = sys.argv[3]


@dataclass
class Task:
    op: str  # sample, warp, resize, patches, nms or step
    gradients: bool
    mode: str
    padding: str
    align: bool  # only for OpenCV, where it chooses between the two reflections
    interleaved: bool  # src and the answer are (N,H,W,C)
    size: list[int]  # of the output
    iou: float


@dataclass
class Job:
    call: Callable[[], object]  # what is timed
    answers: Sequence[Array]
    # What a CUDA graph cannot hold: the copies from and to the host on either side of a call.
    around: Callable[[Callable[[], Any]], object] | None = None
    replay: Callable[[], object] | None = None  # the call as a CUDA graph, once recorded

    def timed(self) -> Callable[[], object]:
        call = self.replay or self.call
        return call if self.around is None else partial(self.around, call)


def load(name: str) -> Array:
    array: Array = np.load(f"{name}.npy")
    return array


def load_classes() -> Array | None:
    return load("classes") if Path("classes.npy").exists() else None


def tensor(array: Array, gradients: bool = False) -> Any:
    import torch

    return torch.tensor(array, device=DEVICE, requires_grad=gradients)


def pytorch(task: Task, threads: int) -> Job:
    import torch

    torch.set_num_threads(threads)
    torch.set_grad_enabled(task.gradients)
    return pytorch_patches(task) if task.op == "patches" else pytorch_sampler(task)


def pytorch_patches(task: Task) -> Job:
    """Sample all the patches of one picture as one tall output."""
    from torch.nn.functional import affine_grid, grid_sample

    def to_pixels(height: int, width: int) -> Array:
        return np.array([[width, 0, width - 1], [0, height, height - 1], [0, 0, 2]]) / 2

    src, matrices = tensor(load("src")), load("matrices")
    count, (height, width) = len(matrices), task.size
    square = np.concatenate([matrices, np.tile([[[0, 0, 1]]], (count, 1, 1))], axis=1)
    normalised = np.linalg.inv(to_pixels(*src.shape[2:])) @ square @ to_pixels(height, width)
    theta = tensor(normalised[:, :2].astype(np.float32))

    def call() -> Any:
        grid = affine_grid(theta, [count, 1, height, width], False).view(1, -1, width, 2)
        return grid_sample(src, grid, task.mode, task.padding, False)

    return Job(call, [call().view(-1, count, height, width).movedim(0, 1).cpu().numpy()])


def pytorch_sampler(task: Task) -> Job:
    import torch
    from torch.nn.functional import affine_grid, grid_sample

    src, guide = tensor(load("src"), task.gradients), tensor(load("guide"), task.gradients)
    if task.interleaved:
        src = src.movedim(-1, 1)

    def sample(source: Any, padding: str, shrink: int = 1) -> Any:
        grid = guide
        if task.op == "warp":
            grid = affine_grid(guide, [*src.shape[:2], *task.size], False)
        if shrink != 1:
            grid = grid / shrink
        if source.dtype != torch.uint8:
            return grid_sample(source, grid, task.mode, padding, False)
        levels = grid_sample(source.float(), grid, task.mode, padding, False)
        return levels.round_().byte()

    def prepare(forward: Callable[[], Any]) -> Callable[[], Sequence[Any]]:
        if not task.gradients:
            return lambda: [forward()]
        out, upstream = forward(), tensor(load("upstream"))
        return lambda: torch.autograd.grad(out, [src, guide], upstream, retain_graph=True)

    if task.padding == "wrap":
        # PyTorch has no Wrap. A tiled source gives the answer, and reflection the time.
        tiles = [1, 1] + [3] * len(task.size)
        call = prepare(lambda: sample(src, "reflection"))
        answers = prepare(lambda: sample(src.repeat(tiles), "zeros", shrink=3))()
    else:
        call = prepare(lambda: sample(src, task.padding))
        answers = call()
    if task.interleaved:
        answers = [answers[0].movedim(1, -1)]
    return Job(call, [answer.contiguous().cpu().numpy() for answer in answers])


def opencv(task: Task, threads: int) -> Job:
    import cv2

    cv2.setNumThreads(threads)
    src = load("src")
    if not task.interleaved:
        src = np.ascontiguousarray(np.moveaxis(src, 1, -1))
    guides = load("guide" if task.op == "sample" else "matrices")
    size = task.size[::-1]
    dst = np.zeros((max(len(src), len(guides)), *task.size, src.shape[-1]), src.dtype)
    if task.op == "sample":
        guides = (((guides + 1.0) * np.array(src.shape[2:0:-1]) - 1) / 2).astype(np.float32)
    items = [(src[i % len(src)], guides[i % len(guides)], out) for i, out in enumerate(dst)]
    mode = {
        "bilinear": cv2.INTER_LINEAR,
        "nearest": cv2.INTER_NEAREST,
        "bicubic": cv2.INTER_CUBIC,
        "area": cv2.INTER_AREA,
    }[task.mode]
    border = {
        "zeros": cv2.BORDER_CONSTANT,
        "border": cv2.BORDER_REPLICATE,
        "reflection": cv2.BORDER_REFLECT_101 if task.align else cv2.BORDER_REFLECT,
        "wrap": cv2.BORDER_WRAP,
    }[task.padding]

    def warp() -> None:
        for image, matrix, out in items:
            cv2.warpAffine(image, matrix, size, out, mode | cv2.WARP_INVERSE_MAP, border)

    def resize() -> None:
        for image, _, out in items:
            cv2.resize(image, size, out, interpolation=mode)

    def remap(maps: Sequence[tuple[Array, Array | None]]) -> Callable[[], None]:
        def call() -> None:
            for (image, _, out), (first, second) in zip(items, maps, strict=True):
                cv2.remap(image, first, second, mode, out, border)

        return call

    call: Callable[[], None] = resize if task.op == "resize" else warp
    if task.op == "sample":  # with x and y in one map or in two, whichever is quicker
        joined = remap([(grid, None) for _, grid, _ in items])
        split = remap([(grid[..., 0].copy(), grid[..., 1].copy()) for _, grid, _ in items])
        call = min(joined, split, key=lambda way: best_of(way, 0.05))
    call()
    return Job(call, [dst if task.interleaved else np.ascontiguousarray(np.moveaxis(dst, -1, 1))])


def torchvision(task: Task, threads: int) -> Job:
    import torch
    from torchvision.ops import batched_nms, nms

    torch.set_num_threads(threads)
    boxes, scores = tensor(load("boxes")), tensor(load("scores"))
    classes = load_classes()
    labels = None if classes is None else tensor(classes)

    def call() -> Any:
        if labels is None:
            return nms(boxes, scores, task.iou)
        return batched_nms(boxes, scores, labels, task.iou)

    return Job(call, [np.sort(call().cpu().numpy())])


def onnx_runtime(task: Task, threads: int) -> Job:
    import onnxruntime
    from onnx import TensorProto, helper

    scores, classes = load("scores"), load_classes()
    inputs = {
        "boxes": load("boxes")[None],
        "scores": scores[None, None],
        "limit": np.array([len(scores)], np.int64),
        "iou": np.array([task.iou], np.float32),
    }
    if classes is not None:
        # ONNX scores every box for every class: a floor removes all but the box's own.
        own = np.arange(classes.max() + 1)[:, None] == classes
        inputs["scores"] = np.where(own, scores, np.float32(-2))[None]
        inputs["floor"] = np.array([-1], np.float32)
    graph = helper.make_graph(
        [helper.make_node("NonMaxSuppression", list(inputs), ["kept"])],
        "nms",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
            for name, a in inputs.items()
        ],
        [helper.make_tensor_value_info("kept", TensorProto.INT64, [None, 3])],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def call() -> Any:
        return session.run(None, inputs)

    return Job(call, [np.sort(call()[0][:, 2])])


PEERS: dict[str, tuple[str, Callable[[Task, int], Job]]] = {
    "PyTorch": ("torch", pytorch),
    "OpenCV 4": ("cv2", opencv),
    "OpenCV 5": ("cv2", opencv),
    "torchvision": ("torchvision", torchvision),
    "ONNX Runtime": ("onnxruntime", onnx_runtime),
}


def best_of(call: Callable[[], object], seconds: float) -> float:
    """Return the quickest of the calls that fit in the time, and of at least two."""
    best, calls, deadline = math.inf, 0, time.perf_counter() + seconds
    while calls < 2 or time.perf_counter() < deadline:
        start = time.perf_counter()
        result = call()
        best, calls = min(best, time.perf_counter() - start), calls + 1
        del result  # freeing the output is not counted against the peer
    return best


def between_events(call: Callable[[], object], seconds: float) -> float:
    """Return the mean time on the GPU of so many calls in a row that they last that long."""
    import torch

    calls = 1
    while True:
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        for _ in range(calls):
            call()
        end.record()
        end.synchronize()
        took: float = start.elapsed_time(end) / 1000
        if took >= seconds:
            return took / calls
        calls *= 2


def as_cuda_graph(call: Callable[[], object]) -> Callable[[], object]:
    """Record a call that is already warm, and return one that replays it."""
    import torch

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        result = call()

    def replay() -> object:
        graph.replay()
        return result

    return replay


def solve(task: Task) -> Job:
    threads = int(sys.argv[2])
    if Path("models.py").exists():
        return Job(*runpy.run_path("models.py")[task.op](threads))
    return PEERS[sys.argv[1]][1](task, threads)


def solve_on_gpu(task: Task) -> Job:
    """Find the answers without TF32, which keeps only 11 bits. The timed calls have the default."""
    import torch

    # A gradient runs on its forward pass's stream, and the default one cannot be recorded.
    torch.cuda.set_stream(torch.cuda.Stream())
    default, torch.backends.cudnn.allow_tf32 = torch.backends.cudnn.allow_tf32, False
    job = solve(task)
    torch.backends.cudnn.allow_tf32 = default
    return job


def main() -> None:
    module, _ = PEERS[sys.argv[1]]
    job = Job(lambda: None, [])
    for line in sys.stdin:
        request = json.loads(line)
        reply: object
        if request["do"] == "version":
            reply = importlib.import_module(module).__version__
        elif request["do"] == "time":
            timer = between_events if DEVICE == "cuda" else best_of
            reply = timer(job.timed(), request["seconds"])
        elif request["do"] == "record":
            job.replay, reply = as_cuda_graph(job.call), True
        else:
            job = (solve_on_gpu if DEVICE == "cuda" else solve)(Task(**request["task"]))
            reply = files = [f"answer{i}.npy" for i in range(len(job.answers))]
            for file, answer in zip(files, job.answers, strict=True):
                np.save(file, answer)
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
