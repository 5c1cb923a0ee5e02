"""Export whole models with random weights, and record ONNX Runtime's answers.

    export.py FOLDER [NAME or FILE.onnx ...]

Each gets a folder like those of ONNX's node tests, unless it has one: model.onnx, and
test_data_set_N with the inputs and outputs. A FILE.onnx is taken as it is.
"""

import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0"}

import numpy as np
import onnx
import onnxruntime
import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional

Inputs = tuple[Tensor, ...]


def picture(*shape: int) -> Tensor:
    """Return smooth noise from 0 to 1, which differs from place to place as a photograph does."""
    coarse = torch.rand(*shape[:2], *(max(2, n // 12) for n in shape[2:]))
    mode = "bilinear" if len(shape) == 4 else "trilinear"
    return 0.9 * functional.interpolate(coarse, shape[2:], mode=mode) + 0.1 * torch.rand(shape)


def calibrate(model: nn.Module, run: Callable[[], object]) -> None:
    """Take the norms' statistics from one batch. Else the outputs hardly depend on the input."""
    model.eval()
    for norm in model.modules():
        if isinstance(norm, nn.BatchNorm2d):
            norm.train().momentum = 1
    with torch.no_grad():
        run()
    model.eval()


def spread_scores(conv: Any, _: object, logits: Tensor) -> None:
    """Let some boxes score well, and none so well that it ties with another at 1."""
    conv.weight *= 6 / (logits - conv.bias[:, None, None]).max()
    conv.bias.fill_(-4.5)


def make_counts_lists(path: Path) -> None:
    """ONNX Runtime refuses the scalar k that the rotated head's export gives a TopK."""
    model = onnx.load(path)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([1]), "one_long"))
    for i, node in reversed(list(enumerate(model.graph.node))):
        if node.op_type == "TopK":
            reshape = onnx.helper.make_node("Reshape", [node.input[1], "one_long"], [f"k_{i}"])
            node.input[1] = f"k_{i}"
            model.graph.node.insert(i, reshape)
    onnx.save(model, path)


def ultralytics(design: str, size: int, path: Path, **options: Any) -> list[Inputs]:
    from ultralytics import RTDETR, YOLO

    model = (RTDETR if "detr" in design else YOLO)(design + ".yaml")
    net = model.model
    batch = picture(2, 3, size, size)
    calibrate(net, lambda: net(batch))
    branches = getattr(net.model[-1], "cv3", [])
    hooks = [branch[-1].register_forward_hook(spread_scores) for branch in branches]
    with torch.no_grad():
        net(batch)
        for hook in hooks:
            hook.remove()
        for weight in net.parameters():
            if "detr" in design and weight.dim() == 2 and not weight.any():
                weight.normal_(std=0.02)
    net.pt_path = str(path.with_suffix(".pt"))
    shutil.move(model.export(format="onnx", imgsz=size, simplify=False, **options), path)
    if "obb" in design:
        make_counts_lists(path)
    x = batch[:1]
    return [(x,), (picture(2, 3, size + 32, size - 32),)] if options.get("dynamic") else [(x,)]


def export(
    model: nn.Module, inputs: Inputs, path: Path, dynamo: bool, **options: Any
) -> list[Inputs]:
    options.setdefault("opset_version", 20)
    torch.onnx.export(model.eval(), inputs, path, dynamo=dynamo, external_data=False, **options)
    return [inputs]


def mobilenet(size: int, path: Path, dynamo: bool) -> list[Inputs]:
    model = torchvision.models.mobilenet_v3_small()
    calibrate(model, lambda: model(picture(4, 3, size, size)))
    return export(model, (picture(1, 3, size, size),), path, dynamo)


class LastFlow(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.raft = torchvision.models.optical_flow.raft_small()

    def forward(self, first: Tensor, second: Tensor) -> Any:
        return self.raft(first, second, num_flow_updates=4)[-1]


def raft(path: Path, dynamo: bool) -> list[Inputs]:
    first = 2 * picture(1, 3, 128, 160) - 1
    return export(LastFlow(), (first, first.roll((2, 3), (2, 3))), path, dynamo)


def ssdlite(path: Path) -> list[Inputs]:
    model = torchvision.models.detection.ssdlite320_mobilenet_v3_large(
        weights_backbone=None, num_classes=5, detections_per_img=20, topk_candidates=50
    )
    calibrate(model, lambda: model(picture(4, 3, 320, 320)))
    return export(model, (picture(1, 3, 240, 320),), path, dynamo=False, opset_version=17)


def faster_rcnn(path: Path) -> list[Inputs]:
    model = torchvision.models.detection.fasterrcnn_mobilenet_v3_large_320_fpn(
        weights_backbone=None,
        num_classes=5,
        rpn_post_nms_top_n_test=30,
        box_detections_per_img=10,
        box_score_thresh=0.21,
    )
    calibrate(model, lambda: model(picture(4, 3, 320, 320)))
    return export(model, (picture(1, 3, 240, 320),), path, dynamo=False, opset_version=17)


class Transformer(nn.Module):  # type: ignore[misc]
    """A spatial transformer, then a field of displacements as in VoxelMorph."""

    def __init__(self, rank: int) -> None:
        super().__init__()
        conv, pool = (nn.Conv2d, nn.MaxPool2d) if rank == 2 else (nn.Conv3d, nn.MaxPool3d)
        self.rank = rank
        self.features = nn.Sequential(
            conv(1, 8, 3, padding=1),
            pool(2),
            nn.PReLU(8),
            conv(8, 8, 3, padding=2, dilation=2),
            nn.GELU(),
        )
        self.theta = nn.Sequential(nn.LayerNorm(8), nn.Linear(8, rank * (rank + 1)))
        self.field = conv(8, rank, 3, padding=1, padding_mode="reflect")

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        features = self.features(x)
        change = self.theta(features.flatten(2).mean(2)).view(-1, self.rank, self.rank + 1)
        grid = functional.affine_grid(
            torch.eye(self.rank, self.rank + 1) + 0.2 * change, list(x.shape), align_corners=False
        )
        moved = functional.grid_sample(x, grid, align_corners=False)
        mode = "bilinear" if self.rank == 2 else "trilinear"
        field = functional.interpolate(
            self.field(features), scale_factor=2, mode=mode, align_corners=True
        )
        return moved, functional.grid_sample(
            moved, grid + 0.1 * field.movedim(1, -1), padding_mode="border", align_corners=True
        )


def transformer(shape: tuple[int, ...], path: Path, dynamo: bool) -> list[Inputs]:
    return export(Transformer(len(shape)), (picture(2, 1, *shape),), path, dynamo)


MODELS: dict[str, Callable[[Path], list[Inputs]]] = {
    "yolov8n": partial(ultralytics, "yolov8n", 640),
    "yolo11n": partial(ultralytics, "yolo11n", 640),
    "mobilenet_v3_small": partial(mobilenet, 224, dynamo=False),
    "raft_small": partial(raft, dynamo=False),
    "yolo11n_free": partial(ultralytics, "yolo11n", 96, dynamic=True),
    "yolo11n_nms": partial(ultralytics, "yolo11n", 160, nms=True),
    "yolo11n_masks": partial(ultralytics, "yolo11n-seg", 96, nms=True),
    "yolo11n_rotated": partial(ultralytics, "yolo11n-obb", 160, nms=True),
    "transformer_images": partial(transformer, (32, 40), dynamo=False),
    "transformer_volumes": partial(transformer, (12, 16, 20), dynamo=False),
    "ssdlite": ssdlite,
    "faster_rcnn": faster_rcnn,
    "rtdetr": partial(ultralytics, "rtdetr-l", 320),
    "transformer_images_dynamo": partial(transformer, (32, 40), dynamo=True),
    "transformer_volumes_dynamo": partial(transformer, (12, 16, 20), dynamo=True),
    "mobilenet_v3_small_dynamo": partial(mobilenet, 64, dynamo=True),
    "raft_small_dynamo": partial(raft, dynamo=True),
}


def existing(source: Path, path: Path) -> list[Inputs]:
    shutil.copyfile(source, path)
    ports = onnxruntime.InferenceSession(path).get_inputs()
    return [tuple(picture(*(n if isinstance(n, int) else 1 for n in port.shape)) for port in ports)]


def record(path: Path, trials: list[Inputs]) -> None:
    session = onnxruntime.InferenceSession(path)
    for trial, tensors in enumerate(trials):
        inputs = [x.numpy() for x in tensors]
        outputs = session.run(
            None, {port.name: x for port, x in zip(session.get_inputs(), inputs, strict=True)}
        )
        folder = path.with_name(f"test_data_set_{trial}")
        folder.mkdir()
        for kind, arrays in ("input", inputs), ("output", outputs):
            for i, array in enumerate(arrays):
                onnx.save_tensor(
                    onnx.numpy_helper.from_array(np.asarray(array)), folder / f"{kind}_{i}.pb"
                )


def main() -> None:
    for name in sys.argv[2:] or MODELS:
        path = Path(sys.argv[1], Path(name).stem, "model.onnx")
        if not path.with_name("test_data_set_0").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.manual_seed(0)
            make = MODELS.get(name) or partial(existing, Path(name))
            record(path, make(path))


if __name__ == "__main__":
    main()
