"""Record PyTorch's layers and their gradients for layers_test.go. Run it with "make golden".

Each case has the arrays "NAME y", "NAME dy", and "NAME x0" and "NAME dx0" for each input.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

Layer = Callable[..., torch.Tensor]


def noise(*shape: int) -> torch.Tensor:
    """Make eighths, which compress well."""
    return torch.randint(-8, 9, shape) / 8


def awkward(*shape: int) -> torch.Tensor:
    """Make values that tie, and some that are not finite."""
    inf = torch.inf
    values = torch.tensor([-inf, -inf, -2, -1, -1, -1, 0, 0, 1, 1, inf, torch.nan])
    return values[torch.randint(len(values), shape)]


def cases() -> dict[str, tuple[Layer, list[torch.Tensor]]]:
    """Return each layer with its inputs. The test has the same parameters."""
    return {
        "conv": (
            lambda x, w, b: F.conv2d(x, w, b, (2, 1), (1, 2)),
            [noise(2, 3, 6, 7), noise(4, 3, 3, 4), noise(4)],
        ),
        # No sum is 0, where rounding would decide the activation's gradient.
        "conv-deep": (
            lambda x, w, b: F.leaky_relu(F.conv2d(x, w, b, 1, 1), 0.1),
            [noise(1, 16, 11, 12), noise(16, 16, 3, 3), noise(16) + 1 / 128],
        ),
        "conv-volume": (
            lambda x, w: F.conv3d(x, w, None, (1, 2, 3), (1, 0, 2)),
            [noise(1, 2, 4, 5, 6), noise(3, 2, 2, 3, 3)],
        ),
        "linear": (F.linear, [noise(2, 3, 5), noise(4, 5), noise(4)]),
        "pool": (lambda x: F.max_pool2d(x, 2), [awkward(2, 2, 7, 19)]),
        "pool-padded": (lambda x: F.max_pool2d(x, (3, 2), (2, 1), (1, 1)), [awkward(2, 2, 6, 7)]),
        "pool-volume": (
            lambda x: F.max_pool3d(x, 2, (1, 2, 2), (1, 0, 1)),
            [awkward(1, 2, 3, 4, 5)],
        ),
        "relu": (F.relu, [awkward(50)]),
        "leaky": (lambda x: F.leaky_relu(x, 0.1), [awkward(50)]),
        "upsample": (lambda x: F.interpolate(x, scale_factor=(2, 3)), [noise(1, 2, 3, 2)]),
        "concat": (
            lambda a, b: torch.cat([a, b], 2)[:, 1:3],
            [noise(2, 4, 2, 3), noise(2, 4, 1, 3)],
        ),
        "conv-grouped": (
            lambda x, w, b: F.conv2d(x, w, b, (2, 1), (1, 2), (2, 3), 2),
            [noise(2, 4, 7, 8), noise(6, 2, 3, 2), noise(6)],
        ),
        "conv-depthwise": (
            lambda x, w: F.conv3d(x, w, None, 2, 1, 1, 3),
            [noise(1, 3, 3, 5, 6), noise(3, 1, 3, 3, 3)],
        ),
        "transposed": (
            lambda x, w, b: F.conv_transpose2d(x, w, b, (2, 3), (1, 0), (1, 2), 2, (2, 1)),
            [noise(2, 4, 3, 3), noise(4, 3, 3, 2), noise(6)],
        ),
        "transposed-volume": (
            lambda x, w: F.conv_transpose3d(x, w, None, 2, (0, 1, 1)),
            [noise(1, 2, 2, 3, 3), noise(2, 3, 2, 3, 4)],
        ),
        "pool-dilated": (
            lambda x: F.max_pool2d(x, (3, 2), (2, 3), (1, 0), (2, 3), ceil_mode=True),
            [awkward(2, 2, 8, 9)],
        ),
        "average": (lambda x: F.avg_pool2d(x, 3, (2, 3), 1, ceil_mode=True), [noise(2, 2, 6, 5)]),
        "average-volume": (
            lambda x: F.avg_pool3d(x, (2, 3, 3), 2, 1, ceil_mode=True, count_include_pad=False),
            [noise(1, 2, 3, 4, 5)],
        ),
        "silu": (F.silu, [torch.linspace(-12, 12, 49)]),
        "gelu": (F.gelu, [torch.linspace(-6, 6, 49)]),
        "hardswish": (F.hardswish, [torch.linspace(-4, 4, 17)]),
        "clamp": (lambda x: x.clamp(-1, 0.5), [awkward(50)]),
        "prelu": (F.prelu, [noise(2, 3, 4, 2), noise(3)]),
        "softmax": (lambda x: F.softmax(x, 1), [noise(2, 5, 3) * 8]),
        "broadcast": (
            lambda a, b, c: (a * b - c) / (b + c.exp() + a.exp()).exp(),
            [noise(2, 1, 3, 1, 2), noise(4, 1, 1, 2), noise(3, 2, 1)],
        ),
        "pad": (lambda x: F.pad(x, (2, -1, 0, 1), value=3), [noise(2, 3, 4)]),
        "pad-reflect": (lambda x: F.pad(x, (2, 1, 1, 2), "reflect"), [noise(1, 2, 3, 4)]),
        "pad-replicate": (lambda x: F.pad(x, (1,) * 6, "replicate"), [noise(1, 1, 2, 3, 2)]),
        "pad-circular": (lambda x: F.pad(x, (2, 1, 1, 2), "circular"), [noise(1, 2, 3, 4)]),
        "topk": (lambda x: x.topk(3, 1).values, [torch.randperm(60).view(2, 10, 3) / 8]),
    }


def record(layers: dict[str, tuple[Layer, list[torch.Tensor]]], file: Path) -> None:
    """Write each layer's inputs, result and gradients."""
    arrays: dict[str, np.ndarray] = {}
    for name, (layer, inputs) in layers.items():
        y = layer(*(x.requires_grad_() for x in inputs))
        dy = noise(*y.shape)
        y.backward(dy)
        arrays |= {f"{name} y": y.detach().numpy(), f"{name} dy": dy.numpy()}
        for i, x in enumerate(inputs):
            arrays |= {f"{name} x{i}": x.detach().numpy(), f"{name} dx{i}": np.asarray(x.grad)}
    np.savez_compressed(file, allow_pickle=False, **arrays)


if __name__ == "__main__":
    torch.manual_seed(1)
    record(cases(), Path(sys.argv[1]) / "layers.npz")
