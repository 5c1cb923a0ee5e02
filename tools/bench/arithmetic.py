"""PyTorch's side of the rows in arithmetic.go. peer.py runs the function that a task names."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import torch

Job: TypeAlias = tuple[Callable[[], object], list[Any]]


def timed(formula: Callable[[Any, Any], Any]) -> Callable[[int], Job]:
    def prepare(threads: int) -> Job:
        torch.set_num_threads(threads)
        x, scales = (torch.tensor(np.load(f"{name}.npy")) for name in ("x", "scales"))
        return lambda: formula(x, scales), [formula(x, scales).numpy()]

    return prepare


sigmoid = timed(lambda x, _: x.sigmoid())
exp = timed(lambda x, _: x.exp())
tanh = timed(lambda x, _: x.tanh())
softmax = timed(lambda x, _: x.softmax(1))
broadcast = timed(lambda x, scales: x * scales)
mean = timed(lambda x, _: x.mean((0, 2, 3)))
transpose = timed(lambda x, _: x.permute(0, 2, 3, 1).contiguous())
chain = timed(lambda x, _: x * x.sigmoid() + x.square())
