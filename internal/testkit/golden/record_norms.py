"""Record PyTorch's norms and cross-entropy for norms_test.go. Run it with "make golden".

Each case has "NAME y" and "NAME dy", and for each input "NAME x0", "NAME dx0" and "NAME ddx0".
The last is the gradient of the sum of all the squared gradients, and is left out if there is none.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from record_layers import noise
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional as F

Layer = Callable[..., torch.Tensor]


def cases() -> dict[str, tuple[Layer, list[torch.Tensor]]]:
    """Return each layer with its inputs. The test has the same parameters."""
    mean, variance = torch.tensor([1, -2, 0.5]), torch.tensor([0.25, 4, 1])
    labels = torch.tensor([2, -100, 0, 1, 1, -100, 2, 0, 0, 2, 1, 1])

    def batch(x: torch.Tensor, w: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        return F.batch_norm(x, None, None, w, b, True)

    return {
        "batch": (batch, [noise(2, 3, 2, 5) + 1000, noise(3), noise(3)]),
        "batch-rows": (batch, [noise(6, 3), noise(3), noise(3)]),
        "batch-volume": (batch, [noise(2, 3, 2, 2, 2), noise(3), noise(3)]),
        "frozen": (
            lambda x, w, b: F.batch_norm(x, mean, variance, w, b, False, eps=0.01),
            [noise(2, 3, 2, 2), noise(3), noise(3)],
        ),
        "group": (
            lambda x, w, b: F.group_norm(x, 2, w, b),
            [noise(2, 4, 3, 2), noise(4), noise(4)],
        ),
        "instance": (F.instance_norm, [noise(1, 2, 2, 3, 2)]),
        "layer": (lambda x, w: F.layer_norm(x, (3, 4), w, eps=0.01), [noise(2, 3, 4), noise(3, 4)]),
        "entropy": (lambda x: F.cross_entropy(x, labels), [4 * noise(12, 3)]),
        "entropy-pixels": (
            lambda x: F.cross_entropy(x, labels.reshape(2, 2, 3)),
            [4 * noise(2, 3, 2, 3)],
        ),
    }


def record_training(folder: Path) -> dict[str, np.ndarray]:
    """Save a network, and return it after three clipped steps, with what it then gives."""
    net = nn.Sequential(
        nn.Conv2d(1, 3, 2, bias=False),
        nn.BatchNorm2d(3, momentum=0.3),
        nn.Conv2d(3, 2, 2, bias=False),
        nn.BatchNorm2d(2, affine=False),
    )
    x, labels = noise(4, 1, 4, 4), torch.randint(2, (4, 2, 2))
    net(x + 1)
    save_file(net.float().state_dict(), folder / "norms.safetensors")
    optimiser = torch.optim.AdamW(net.double().parameters(), 0.1, weight_decay=0)
    for _ in range(3):
        optimiser.zero_grad()
        F.cross_entropy(net(x), labels).backward()
        print("the gradients' norm is", nn.utils.clip_grad_norm_(net.parameters(), 0.1).item())
        optimiser.step()
    arrays = {"x": x, "labels": labels.double(), "y": net.eval()(x)}
    return {f"trained {name}": value.detach().numpy() for name, value in arrays.items()}


def main() -> None:
    """Write norms.npz and norms.safetensors into the folder that the command names."""
    torch.manual_seed(1)
    torch.set_default_dtype(torch.float64)
    folder = Path(sys.argv[1])
    arrays = record_training(folder)
    for name, (layer, inputs) in cases().items():
        y = layer(*(x.requires_grad_() for x in inputs))
        dy = noise(*y.shape) + 2 * (y.dim() == 0)
        first = torch.autograd.grad(y, inputs, dy, create_graph=True)
        penalty = torch.stack([d.square().sum() for d in first]).sum()
        second = torch.autograd.grad(penalty, inputs, allow_unused=True)
        values = {"y": y, "dy": dy}
        for i, x in enumerate(inputs):
            values |= {f"x{i}": x, f"dx{i}": first[i], f"ddx{i}": second[i]}
        arrays |= {f"{name} {k}": v.detach().numpy() for k, v in values.items() if v is not None}
    np.savez_compressed(folder / "norms.npz", allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
