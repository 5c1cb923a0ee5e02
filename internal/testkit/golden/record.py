"""Record PyTorch's and OpenCV's answers for golden_test.go. Run it with "make golden".

Each archive holds the inputs, named by one word, and the cases, named

    OP SOURCE GUIDE MODE PADDING [OPTION...]

where SOURCE and GUIDE name inputs, and an option is align, pixels, antialias or fill.
A case is the output; in pytorch.npz, "CASE:dSrc" and "CASE:dGuide" are the gradients
of the sum of output[i] * cos(i), counting i in row-major order.
"""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import affine_grid, avg_pool2d, grid_sample

Array: TypeAlias = NDArray[Any]

# The test knows these too.
FILL = 100.0
MAGNIFICATION = 1.5

PATCH = 4
MODES = ["bilinear", "nearest", "bicubic"]
PADDINGS = ["zeros", "border", "reflection"]


def pytorch_inputs() -> dict[str, Array]:
    rng = np.random.default_rng(1)
    inputs = {
        "image": rng.normal(size=(2, 2, 4, 5)),
        "plane": rng.normal(size=(1, 1, 8, 9)),
        "volume": rng.normal(size=(2, 1, 3, 4, 3)),
        "grid": rng.uniform(-1.6, 1.6, (2, 3, 4, 2)),
        "far": rng.uniform(-7, 7, (2, 3, 4, 2)),
        "grid3": rng.uniform(-1.4, 1.4, (2, 2, 3, 2, 3)),
        "theta": np.eye(2, 3) + rng.normal(0, 0.4, (2, 2, 3)),
        "shared": np.eye(2, 3) + rng.normal(0, 0.4, (1, 2, 3)),
        "theta3": np.eye(3, 4) + rng.normal(0, 0.3, (2, 3, 4)),
        "homography": np.eye(3) + rng.normal(0, 0.15, (2, 3, 3)),
        "shrink": np.array([[[1.1, 0.2, 0.07], [-0.15, 0.95, 0.03]]]),  # 2.5 pixels a step
        "keypoints": np.array([[4.2, 3.3, 3.1, 37], [0.7, 6.1, 5.3, 251], [6.4, 1.2, 1.7, 140]]),
    }
    return {name: a.astype(np.float32) for name, a in inputs.items()}


def pytorch_cases() -> Iterator[str]:
    for align in ["", " align"]:
        for mode, padding in itertools.product(MODES, PADDINGS):
            yield f"sample image grid {mode} {padding}{align}"
            if mode != "bicubic":
                yield f"sample volume grid3 {mode} {padding}{align}"
        yield f"sample image far bilinear reflection{align}"
        yield f"sample image far bicubic reflection{align}"
        for guide in ["theta", "homography"]:
            yield f"grid image {guide} bilinear zeros{align}"
            yield f"warp image {guide} bilinear zeros{align}"
        yield f"grid volume theta3 bilinear zeros{align}"
        yield f"warp volume theta3 bilinear border{align}"
    for mode in MODES:
        yield f"sample image grid {mode} wrap"
        yield f"sample image grid {mode} zeros fill"
    yield "warp image theta bicubic reflection"
    yield "warp image shared bilinear border"
    yield "warp plane theta bilinear zeros"
    yield "warp plane shrink bilinear zeros antialias"
    yield "patches plane keypoints bilinear border"
    yield "patches plane keypoints bicubic zeros"


def theta_grid(theta: Any, size: list[int], align: bool) -> Any:
    if len(size) == 3 or theta.shape[1] == 2:
        return affine_grid(theta, [len(theta), 1, *size], align)
    places = affine_grid(torch.eye(2, 3, dtype=theta.dtype)[None], [1, 1, *size], align)[0]
    places = torch.cat([places, torch.ones_like(places[..., :1])], -1)
    mapped = torch.einsum("nij,hwj->nhwi", theta, places)
    return mapped[..., :2] / mapped[..., 2:]


def patch_grid(keypoints: Any, height: int, width: int) -> Any:
    x, y, size, degrees = keypoints.T[..., None, None]
    steps = torch.arange(PATCH) - (PATCH - 1) / 2
    u, v = (t * MAGNIFICATION * size / PATCH for t in (steps[None, :], steps[:, None]))
    cos, sin = degrees.deg2rad().cos(), degrees.deg2rad().sin()
    across, down = x + cos * u - sin * v, y + sin * u + cos * v
    return torch.stack([(2 * across + 1) / width - 1, (2 * down + 1) / height - 1], -1)


def pytorch_output(case: str, src: Any, guide: Any) -> Any:
    op, _, _, mode, padding, *options = case.split()
    align, samples = "align" in options, 3 if "antialias" in options else 1
    if op == "sample":
        grid = guide
    elif op == "patches":
        grid = patch_grid(guide, *src.shape[2:])
    else:
        grid = theta_grid(guide, [3 * samples, 4 * samples] if src.ndim == 4 else [2, 3, 2], align)
    if op == "grid":
        return grid
    n = max(len(src), len(grid))
    src, grid = src.expand(n, *src.shape[1:]), grid.expand(n, *grid.shape[1:])
    if padding == "wrap":
        src, grid, padding = src.repeat(1, 1, 5, 5), grid / 5, "zeros"
    fill = FILL if "fill" in options else 0
    out = grid_sample(src - fill, grid, mode, padding, align) + fill
    return avg_pool2d(out, samples) if samples > 1 else out


def record_pytorch() -> dict[str, Array]:
    arrays = pytorch_inputs()
    for case in pytorch_cases():
        src, guide = (torch.tensor(arrays[n]).double().requires_grad_() for n in case.split()[1:3])
        out = pytorch_output(case, src, guide)
        (out.flatten() @ torch.arange(out.numel()).double().cos()).backward()
        arrays[case] = out.detach().numpy()
        arrays[f"{case}:dGuide"] = guide.grad.numpy()
        if src.grad is not None:
            arrays[f"{case}:dSrc"] = src.grad.numpy()
    return arrays


def opencv_inputs() -> dict[str, Array]:
    """OpenCV 4 rounds positions to 1/32 pixel. These guides give positions that need no
    rounding, or whose rounding matters little on the smooth picture."""
    rng = np.random.default_rng(2)
    y, x = np.mgrid[:12, :14]
    smooth = 128 + 12 * (x - 7) + 40 * np.sin(y / 3)
    pictures = {f"bytes{c}": rng.integers(0, 256, (1, c, 6, 7), np.uint8) for c in (1, 3, 4)}
    others = {
        "noise": rng.uniform(0, 255, (1, 1, 6, 7)),
        "smooth": smooth[None, None],
        "affine": np.array([[[42, 18, -131], [-14, 38, 9]]]) / 32,
        "homography": np.array([[[1.3, 0.4, -2.2], [-0.2, 1.5, 0.7], [0.03, -0.02, 1]]]),
        "keypoints": np.array([[6.3, 5.1, 4.4, 30], [1.2, 10.6, 7.9, 200], [12.5, 2, 2, 315]]),
    }
    return pictures | {name: a.astype(np.float32) for name, a in others.items()}


BORDERS = {
    "zeros": cv2.BORDER_CONSTANT,
    "zeros fill": cv2.BORDER_CONSTANT,
    "border": cv2.BORDER_REPLICATE,
    "reflection": cv2.BORDER_REFLECT,
    "reflection align": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
}
FLAGS = {"bilinear": cv2.INTER_LINEAR, "nearest": cv2.INTER_NEAREST, "bicubic": cv2.INTER_CUBIC}


def patch_matrix(x: float, y: float, size: float, degrees: float) -> Array:
    centre = (PATCH - 1) / 2
    matrix: Array = cv2.getRotationMatrix2D(
        (centre, centre), -degrees, MAGNIFICATION * size / PATCH
    )
    matrix[:, 2] += [x - centre, y - centre]
    return matrix


def record_opencv() -> dict[str, Array]:
    arrays = opencv_inputs()
    cases = [("warp", "noise", "affine", mode, border) for mode in MODES for border in BORDERS]
    cases += [("warp", f"bytes{c}", "affine", "bilinear", b) for c in (1, 3, 4) for b in BORDERS]
    cases += [("warp", "smooth", "homography", "bilinear", b) for b in ("border", "reflection")]
    cases += [("patches", "smooth", "keypoints", "bilinear", "border")]
    for op, source, guide, mode, border in cases:
        image = np.ascontiguousarray(np.moveaxis(arrays[source][0], 0, -1))
        matrices, (width, height) = list(arrays[guide]), (11, 7)
        if op == "patches":
            matrices, width, height = [patch_matrix(*k.tolist()) for k in matrices], PATCH, PATCH
        warp = cv2.warpPerspective if guide == "homography" else cv2.warpAffine
        flags, fill = FLAGS[mode] | cv2.WARP_INVERSE_MAP, [FILL if "fill" in border else 0] * 4
        out = [
            warp(image, m, (width, height), None, flags, BORDERS[border], fill) for m in matrices
        ]
        planar = np.moveaxis(np.reshape(out, (len(out), height, width, -1)), -1, 1)
        arrays[f"{op} {source} {guide} {mode} {border} pixels"] = planar
    return arrays


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    np.savez_compressed(folder / "pytorch.npz", allow_pickle=False, **record_pytorch())
    np.savez_compressed(folder / "opencv.npz", allow_pickle=False, **record_opencv())
    print(f"Recorded PyTorch {torch.__version__} and OpenCV {cv2.__version__} in {folder}")


if __name__ == "__main__":
    main()
