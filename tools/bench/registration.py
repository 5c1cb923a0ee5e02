"""PyTorch's side of the registration row. It is run as models.py is."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

DEVICE = sys.argv[3]  # as in peer.py

# registration.go knows these too.
RATE, SMOOTHNESS, CHECKED_STEPS, IDLE = 0.1, 0.05, 3, 1e-6


def registration_step(
    threads: int,
) -> tuple[Callable[[], Any], list[Any], Callable[[Any], object]]:
    import torch
    from torch.nn import functional

    torch.set_num_threads(threads)
    torch.set_grad_enabled(True)
    fixed, moving, flow = (
        torch.tensor(np.load(f"{name}.npy"), device=DEVICE) for name in ("fixed", "moving", "flow")
    )
    solver = torch.optim.Adam(
        [flow.requires_grad_()], RATE, fused=True, capturable=DEVICE == "cuda"
    )
    own = functional.affine_grid(torch.eye(3, 4, device=DEVICE)[None], list(fixed.shape), False)
    scale = 2 / torch.tensor(fixed.shape[:1:-1], device=DEVICE)

    def step() -> Any:
        solver.zero_grad()
        grid = torch.addcmul(own, flow.movedim(1, -1), scale)
        moved = functional.grid_sample(moving, grid, padding_mode="border", align_corners=False)
        x, y, z = (flow.diff(dim=axis).square().mean() for axis in (4, 3, 2))
        loss = functional.mse_loss(moved, fixed) + SMOOTHNESS * (x + y + z)
        loss.backward()
        solver.step()
        return loss.detach()

    losses = np.array([step().item() for _ in range(CHECKED_STEPS)])
    solver.param_groups[0]["lr"] *= IDLE
    return step, [losses], lambda work: work().item()
