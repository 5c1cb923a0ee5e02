"""Record a small transformer's state_dict, logits and gradients for pytorch_test.go.

Run it with "make golden". The argument is the folder to write to.
"""

import sys
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional


def make_layers() -> Any:
    """Return the layers. Two dense weights are square, where a missed transpose still fits."""
    return nn.ModuleDict(
        {
            "localization": nn.Sequential(nn.Conv2d(1, 2, 3), nn.MaxPool2d(2), nn.ReLU()),
            "fc_loc": nn.Sequential(nn.Linear(18, 6), nn.ReLU(), nn.Linear(6, 6)),
            "conv1": nn.Conv2d(1, 3, 3, stride=2, padding=1),
            "fc1": nn.Linear(27, 4),
            "fc2": nn.Linear(4, 4),
            "unused": nn.BatchNorm2d(2),
        }
    )


def forward(layers: Any, images: Any) -> Any:
    theta = layers.fc_loc(layers.localization(images).flatten(1)).view(-1, 2, 3)
    grid = functional.affine_grid(theta, [len(images), 1, 6, 6], align_corners=False)
    windows = functional.grid_sample(images, grid, align_corners=False)
    return layers.fc2(layers.fc1(layers.conv1(windows).relu().flatten(1)).relu())


def as_numpy(value: Any) -> Any:
    if value.dtype == torch.bfloat16:
        return value.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return value.numpy()


def main() -> None:
    folder = Path(sys.argv[1])
    torch.manual_seed(1)
    layers = make_layers()
    with torch.no_grad():
        for weight in layers.parameters():
            # Sixty-fourths below 2 are exact in every type, so all the files hold one model.
            weight.copy_(torch.randint(-24, 33, weight.shape) / 64)
    for name in ("float16", "bfloat16", "float32", "float64"):
        state = layers.to(getattr(torch, name)).state_dict()
        save_file(state, folder / f"{name}.safetensors")
        if name in ("float16", "bfloat16"):
            np.savez(folder / f"{name}.npz", **{k: as_numpy(v) for k, v in state.items()})
    torch.save(layers.fc2.state_dict(), folder / "fc2.pt")
    torch.save(layers.fc2.state_dict(), folder / "fc2-old.pt", _use_new_zipfile_serialization=False)

    square = {"fc.weight": torch.tensor([[1.0, 2], [3, 4]]), "fc.bias": torch.zeros(2)}
    square |= {"next.weight": torch.tensor([[5.0, 6]]), "next.bias": torch.zeros(1)}
    square |= {"keras.weight": torch.tensor([[5.0], [6]]), "keras.bias": torch.zeros(1)}
    np.savez(folder / "square.npz", allow_pickle=False, **{k: v.numpy() for k, v in square.items()})
    save_file(square, folder / "square.safetensors")

    images = torch.randn(3, 1, 8, 8, dtype=torch.float64)
    labels = torch.tensor([2, 0, 3])
    logits = forward(layers, images)
    functional.cross_entropy(logits, labels).backward()
    gradients = {k: v.grad for k, v in layers.named_parameters() if v.grad is not None}
    save_file(gradients, folder / "gradients.safetensors")
    np.savez(folder / "run.npz", images=images, labels=labels, logits=logits.detach())


if __name__ == "__main__":
    main()
