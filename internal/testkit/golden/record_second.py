"""Record PyTorch's double backward for second_test.go. Run it with "make golden".

Each case has inputs "x0", "x1" and so on. The cost is the sum of the squares of the gradients
of sum(sin(y)), and "ddx0", "ddx1" and so on are that cost's gradients. PyTorch's grid_sample
has no double backward, so the samplers are written out here, and first held to its values.
"""

import itertools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Shapes: TypeAlias = list[tuple[int, ...]]


def keys(distance: torch.Tensor) -> torch.Tensor:
    d = distance.abs()
    return torch.where(d <= 1, (1.25 * d - 2.25) * d * d + 1, -0.75 * (((d - 5) * d + 8) * d - 4))


def sample(x: torch.Tensor, grid: torch.Tensor, mode: str) -> torch.Tensor:
    """Equals grid_sample under zeros, without align_corners, on a batch of 1."""
    size = torch.tensor(x.shape[:1:-1])
    position = ((grid[0] + 1) * size - 1) / 2
    reach = range(-1, 3) if mode == "bicubic" else range(2)
    y = torch.zeros(())
    for tap in itertools.product(reach, repeat=len(size)):
        pixel = position.detach().floor() + torch.tensor(tap)
        weight = keys(position - pixel) if mode == "bicubic" else 1 - (position - pixel).abs()
        inside = (pixel >= 0) & (pixel < size)
        index = (pixel * inside).long().unbind(-1)[::-1]
        y = y + x[(slice(None), slice(None), *index)] * (weight * inside).prod(-1)
    if mode == "bilinear" or len(size) == 2:
        torch.testing.assert_close(y, F.grid_sample(x, grid, mode, align_corners=False))
    return y


def warp(x: torch.Tensor, theta: torch.Tensor, mode: str) -> torch.Tensor:
    size = [1, 1, *[3] * (x.dim() - 2)]
    return sample(x, F.affine_grid(theta, size, align_corners=False), mode)


def network(x: torch.Tensor, w: torch.Tensor, b: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    features = F.max_pool2d(F.relu(F.conv2d(x, w, b, padding=1)), 2).flatten(1)
    return F.cross_entropy(F.linear(features, v), torch.tensor([2, 0]))


CASES: dict[str, tuple[Callable[..., torch.Tensor], Shapes]] = {
    "conv": (
        lambda x, w, b: F.conv2d(x, w, b, (2, 1), (1, 2)),
        [(2, 2, 5, 4), (3, 2, 3, 2), (3,)],
    ),
    "conv-volume": (lambda x, w: F.conv3d(x, w), [(1, 2, 3, 3, 4), (2, 2, 2, 2, 2)]),
    "linear": (lambda x, w, b: F.leaky_relu(F.linear(x, w, b), 0.1), [(3, 4), (2, 4), (2,)]),
    "pool": (lambda x: F.max_pool2d(x, (3, 2), (2, 1), (1, 1)), [(2, 2, 5, 4)]),
    "pool-volume": (lambda x: F.max_pool3d(x, 2), [(1, 2, 4, 2, 5)]),
    "upsample": (lambda x: F.interpolate(x, scale_factor=(2, 3)), [(1, 2, 2, 3)]),
    "concat": (lambda a, b: torch.cat((a, b), 2)[:, 1:3], [(2, 3, 2), (2, 3, 1)]),
    "reductions": (lambda x: x.amax(1).mean(0) * x.sum((0, 1)), [(2, 3, 4)]),
    "softmax": (lambda x: x.softmax(1) * x.tanh().log_softmax(0), [(3, 4)]),
    "network": (network, [(2, 1, 4, 4), (2, 1, 3, 3), (2,), (3, 8)]),
    "grid": (lambda t: F.affine_grid(t, [2, 1, 3, 3], align_corners=False), [(2, 2, 3)]),
    "sample": (lambda x, g: sample(x, g, "bilinear"), [(1, 2, 4, 5), (1, 3, 3, 2)]),
    "sample-cubic": (lambda x, g: sample(x, g, "bicubic"), [(1, 2, 3, 4, 5), (1, 2, 2, 3, 3)]),
    "warp": (lambda x, t: warp(x, t, "bilinear"), [(1, 2, 3, 4, 5), (1, 3, 4)]),
    "warp-cubic": (lambda x, t: warp(x, t, "bicubic"), [(1, 2, 4, 5), (1, 2, 3)]),
}


def main() -> None:
    rng = np.random.default_rng(1)
    arrays: dict[str, Array] = {}
    for name, (function, shapes) in CASES.items():
        xs = [torch.tensor(rng.uniform(-1, 1, shape), requires_grad=True) for shape in shapes]
        first = torch.autograd.grad(function(*xs).sin().sum(), xs, create_graph=True)
        cost = torch.stack([gradient.square().sum() for gradient in first]).sum()
        for i, (x, second) in enumerate(zip(xs, torch.autograd.grad(cost, xs), strict=True)):
            arrays[f"{name} x{i}"], arrays[f"{name} ddx{i}"] = x.detach().numpy(), second.numpy()
    np.savez_compressed(Path(sys.argv[1]) / "second.npz", allow_pickle=False, **arrays)
    print(f"Recorded PyTorch {torch.__version__}")


if __name__ == "__main__":
    main()
