"""Record the deformable ops, splatting and their gradients for deform_test.go.

Run it with "make golden". The arrays are named as in record_layers.py.
"""

import itertools
import sys
from pathlib import Path

import torch
from record_layers import Layer, noise, record
from torch.nn import functional as F
from torchvision.ops import deform_conv2d

LEVELS = [(4, 8), (2, 4), (1, 1)]


def attention(x: torch.Tensor, positions: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Compose multi-scale deformable attention from grid_sample."""
    items, _, heads, channels = x.shape
    total = torch.zeros(())
    for i, level in enumerate(x.split([h * w for h, w in LEVELS], 1)):
        images = level.permute(0, 2, 3, 1).reshape(items * heads, channels, *LEVELS[i])
        grid = 2 * positions[:, :, :, i].transpose(1, 2).flatten(0, 1) - 1
        samples = F.grid_sample(images, grid, align_corners=False)
        total = total + (samples * weights[:, :, :, i].transpose(1, 2).flatten(0, 1)[:, None]).sum(
            3
        )
    return total.reshape(items, heads * channels, -1).transpose(1, 2)


def splat(x: torch.Tensor, flow: torch.Tensor) -> torch.Tensor:
    """Compose bilinear splatting from scatter_add, for images and volumes."""
    sides = x.shape[2:]
    own = torch.meshgrid([torch.arange(n) for n in sides], indexing="ij")
    to = [at + move for at, move in zip(own, flow.flip(1).unbind(1), strict=True)]
    total = torch.zeros_like(x).flatten(2)
    for corner in itertools.product((0, 1), repeat=len(sides)):
        share, index = torch.ones(()), torch.zeros(())
        for position, far, n in zip(to, corner, sides, strict=True):
            first = position.detach().floor()
            pixel, part = first + far, position - first
            share = share * (part if far else 1 - part) * ((pixel >= 0) & (pixel < n))
            index = index * n + pixel.clamp(0, n - 1)
        where = index.long().flatten(1)[:, None].expand_as(total)
        total = total.scatter_add(2, where, (x * share[:, None]).flatten(2))
    return total.view_as(x)


def cases() -> dict[str, tuple[Layer, list[torch.Tensor]]]:
    """Return each op with its inputs. Eighths put many positions on kinks and edges."""
    return {
        "attention": (
            attention,
            [noise(2, 41, 2, 3), noise(2, 5, 2, 3, 2, 2) * 0.75 + 0.5, noise(2, 5, 2, 3, 2)],
        ),
        "conv": (
            lambda x, offset, w: deform_conv2d(x, offset, w, padding=(1, 1)),
            [noise(1, 3, 4, 5), 2 * noise(1, 18, 4, 5), noise(2, 3, 3, 3)],
        ),
        "conv-grouped": (
            lambda x, offset, mask, w, b: deform_conv2d(
                x, offset, w, b, (2, 1), (1, 2), (1, 2), mask
            ),
            [
                noise(2, 6, 5, 4),
                3 * noise(2, 36, 3, 4),
                noise(2, 18, 3, 4),
                noise(4, 3, 2, 3),
                noise(4),
            ],
        ),
        "splat": (splat, [noise(2, 3, 5, 6), 3 * noise(2, 2, 5, 6)]),
        "splat-volume": (splat, [noise(1, 2, 3, 4, 5), 2 * noise(1, 3, 3, 4, 5)]),
    }


if __name__ == "__main__":
    torch.manual_seed(1)
    record(cases(), Path(sys.argv[1]) / "deform.npz")
