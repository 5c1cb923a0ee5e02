"""Record PyTorch's warps and penalties of flows for fields_test.go. Run it with "make golden".

The archive holds the inputs, named by one word, and the cases, named as in record.py.
"""

import itertools
import sys
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def displace(
    src: torch.Tensor, flow: torch.Tensor, mode: str, padding: str, align: bool
) -> torch.Tensor:
    own = torch.meshgrid([torch.arange(n) for n in flow.shape[2:]], indexing="ij")
    position = (torch.stack(own[::-1]) + flow).movedim(1, -1)
    size = torch.tensor(src.shape[:1:-1])
    grid = (2 * position + 1 - size) / (size - int(align))
    return torch.nn.functional.grid_sample(src, grid, mode, padding, align)


def main() -> None:
    rng = np.random.default_rng(1)
    arrays: dict[str, Array] = {}
    for name, size in (("image", (4, 5)), ("volume", (3, 2, 4))):
        arrays[name] = rng.standard_normal((2, 1, *size))
        arrays[f"{name}Flow"] = rng.uniform(-3, 3, (2, len(size), *size))
        arrays[f"{name}Upstream"] = rng.standard_normal((2, 1, *size))
        src = torch.tensor(arrays[name], requires_grad=True)
        flow = torch.tensor(arrays[f"{name}Flow"], requires_grad=True)
        upstream = torch.tensor(arrays[f"{name}Upstream"])
        penalty = torch.stack([flow.diff(dim=a).square().mean() for a in range(2, flow.ndim)]).sum()
        arrays[f"{name}Penalty"] = penalty.detach().numpy()
        arrays[f"{name}Penalty:dField"] = torch.autograd.grad(penalty, flow)[0].numpy()
        modes = ["bilinear", "nearest"] + ["bicubic"] * (name == "image")
        paddings = ("zeros", "border", "reflection")
        for mode, padding, align in itertools.product(modes, paddings, (False, True)):
            case = f"displace {name} {name}Flow {mode} {padding}" + " align" * align
            moved = displace(src, flow, mode, padding, align)
            d_src, d_flow = torch.autograd.grad(moved, (src, flow), upstream)
            arrays[case] = moved.detach().numpy()
            arrays[f"{case}:dSrc"], arrays[f"{case}:dGuide"] = d_src.numpy(), d_flow.numpy()
    np.savez_compressed(Path(sys.argv[1]) / "fields.npz", allow_pickle=False, **arrays)
    print(f"Recorded PyTorch {torch.__version__}")


if __name__ == "__main__":
    main()
