"""The peers' side of the rows of deform.go. It is run as regions.py is."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torchvision.ops import deform_conv2d

LEVELS = [(80, 80), (40, 40), (20, 20)]  # deform.go knows these too


def attend(x: torch.Tensor, positions: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Sample each level, then stack, multiply and sum, as mmcv does without its CUDA kernel."""
    items, _, heads, channels = x.shape
    grids, samples = (2 * positions - 1).transpose(1, 2).flatten(0, 1), []
    for i, level in enumerate(x.split([h * w for h, w in LEVELS], 1)):
        images = level.flatten(2).transpose(1, 2).reshape(items * heads, channels, *LEVELS[i])
        samples.append(functional.grid_sample(images, grids[:, :, i], align_corners=False))
    shares = weights.transpose(1, 2).flatten(0, 1).flatten(2)[:, None]
    sums = (torch.stack(samples, -2).flatten(-2) * shares).sum(-1)
    return sums.view(items, heads * channels, -1).transpose(1, 2).contiguous()


def convolve(*inputs: torch.Tensor) -> Any:
    x, offset, mask, w, bias = inputs
    return deform_conv2d(x, offset, w, bias, padding=(1, 1), mask=mask)


def scatter(x: torch.Tensor, flow: torch.Tensor) -> torch.Tensor:
    """Splat one image, with an index_add for each corner. A margin takes what lands outside."""
    _, channels, height, width = x.shape
    across, down = flow[0, 0] + torch.arange(width), flow[0, 1] + torch.arange(height)[:, None]
    left, top, pitch = across.detach().floor(), down.detach().floor(), width + 4
    s, t = (across - left).flatten(), (down - top).flatten()
    first = ((top.clamp(-2, height) + 2) * pitch + left.clamp(-2, width) + 2).long().flatten()
    total = torch.zeros(channels, (height + 4) * pitch)
    for row, along in ((0, 1 - t), (pitch, t)):
        for column, share in ((0, 1 - s), (1, s)):
            total.index_add_(1, first + (row + column), x[0].flatten(1) * (along * share))
    return total.view(1, channels, -1, pitch)[..., 2:-2, 2:-2].contiguous()


def job(
    op: Callable[..., torch.Tensor], names: list[str], threads: int, gradients: bool = False
) -> tuple[Callable[[], object], list[Any]]:
    torch.set_num_threads(threads)
    torch.set_grad_enabled(gradients)
    inputs = [torch.tensor(np.load(f"{name}.npy"), requires_grad=gradients) for name in names]
    upstream = torch.tensor(np.load("upstream.npy")) if gradients else None

    def call() -> list[torch.Tensor]:
        y = op(*inputs)
        return [y, *torch.autograd.grad(y, inputs, upstream)] if gradients else [y]

    return call, [answer.detach().numpy() for answer in call()]


attention = partial(job, attend, ["x", "positions", "weights"])
conv = partial(job, convolve, ["x", "offset", "mask", "w", "bias"])
splat = partial(job, scatter, ["x", "flow"])
attention_grad = partial(attention, gradients=True)
conv_grad = partial(conv, gradients=True)
splat_grad = partial(splat, gradients=True)
