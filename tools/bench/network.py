"""PyTorch's side of the network in network.go. It is run as models.py is."""

import itertools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

DEVICE = sys.argv[3]  # as in peer.py


def network(threads: int) -> tuple[Callable[[], Any], list[Any], Callable[[Any], object]]:
    import torch
    from torch.nn import functional

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    on_host = torch.tensor(np.load("picture.npy"))
    picture = on_host.to(DEVICE)
    layers = itertools.cycle(
        [torch.tensor(np.load(f"{i}.{part}.npy"), device=DEVICE) for part in ("weight", "bias")]
        for i in range(len(list(Path().glob("*.bias.npy"))))
    )

    def conv(x: Any, stride: int = 1) -> Any:
        w, bias = next(layers)
        return functional.conv2d(x, w, bias, stride, w.shape[-1] // 2)

    def unit(x: Any, stride: int = 1) -> Any:
        return functional.silu(conv(x, stride), inplace=True)

    def join(*xs: Any) -> Any:
        return torch.cat(xs, 1)

    def up(x: Any) -> Any:
        return functional.interpolate(x, scale_factor=2)

    def split(x: Any, blocks: int = 1, *, shortcut: bool = False) -> Any:
        parts = list(unit(x).chunk(2, 1))
        for _ in range(blocks):
            y = unit(unit(parts[-1]))
            parts.append(parts[-1] + y if shortcut else y)
        return unit(join(*parts))

    def head(x: Any) -> Any:
        return conv(unit(unit(x)))

    def predict() -> Any:
        x = split(unit(unit(picture, 2), 2), shortcut=True)
        fine = split(unit(x, 2), 2, shortcut=True)
        middle = split(unit(fine, 2), 2, shortcut=True)
        pools = [unit(split(unit(middle, 2), shortcut=True))]
        for _ in range(3):
            pools.append(functional.max_pool2d(pools[-1], 5, 1, 2))
        coarse = unit(join(*pools))
        middle = split(join(up(coarse), middle))
        fine = split(join(up(middle), fine))
        middle = split(join(unit(fine, 2), middle))
        coarse = split(join(unit(middle, 2), coarse))
        return torch.cat([join(head(x), head(x)).flatten(2) for x in (fine, middle, coarse)], 2)

    def with_copies(work: Callable[[], Any]) -> Any:
        picture.copy_(on_host)
        return work().cpu()

    return predict, [with_copies(predict).numpy()], with_copies
