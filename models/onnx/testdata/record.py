"""Write small models, with ONNX Runtime's answers, for the tests.

    record.py ROOT

ROOT is the repository's. The cases go into one archive, in folders like those of ONNX's node tests.
"""

import sys
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

rng = np.random.default_rng(0)


@dataclass
class Fed:
    """An input of the model. Any other array is an initializer."""

    value: Any


def weights(*shape: int) -> Any:
    return rng.standard_normal(shape).astype(np.float32)


def floats(*shape: int) -> Fed:
    return Fed(weights(*shape))


def f32(value: Any) -> Any:
    return np.array(value, np.float32)


class Graph:
    """Calling an operator's name adds a node, and returns the name of its output."""

    def __init__(self, opset: int = 20, prefix: str = "t") -> None:
        self.opset, self.prefix = opset, prefix
        self.nodes: list[Any] = []
        self.initializers: list[Any] = []
        self.feed: dict[str, Any] = {}

    def name(self, x: Any, name: str = "") -> str:
        if x is None or isinstance(x, str):
            return x or ""
        name = name or f"{self.prefix}_{len(self.feed) + len(self.initializers)}"
        if isinstance(x, Fed):
            self.feed[name] = np.asarray(x.value)
        else:
            self.initializers.append(numpy_helper.from_array(np.asarray(x), name))
        return name

    def __getattr__(self, operator: str) -> Any:
        def add(*inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
            out = [f"{self.prefix}{len(self.nodes)}.{i}" for i in range(outputs)]
            self.nodes.append(helper.make_node(operator, map(self.name, inputs), out, **attributes))
            return out[0] if outputs == 1 else out

        return add

    def graph(self, outputs: list[str], fixed: bool = False) -> Any:
        inputs = [
            helper.make_tensor_value_info(
                name,
                helper.np_dtype_to_tensor_dtype(x.dtype),
                x.shape if fixed else [None] * x.ndim,
            )
            for name, x in self.feed.items()
        ]
        ports = [onnx.ValueInfoProto(name=name) for name in outputs]
        return helper.make_graph(self.nodes, "case", inputs, ports, self.initializers)

    def model(self, outputs: list[str], fixed: bool = False) -> Any:
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(self.graph(outputs, fixed), opset_imports=opsets, ir_version=9)


Case = tuple[str, Any, list[dict[str, Any]]]  # a name, a model, and the inputs of each trial


def node(operator: str, *inputs: Any, opset: int = 20, outputs: int = 1, **attributes: Any) -> Case:
    g = Graph(opset)
    out = getattr(g, operator)(*inputs, outputs=outputs, **attributes)
    return operator, g.model([out] if outputs == 1 else out), [g.feed]


def arithmetic() -> Iterator[Case]:
    unary = "Abs Ceil Cos Erf Exp Floor Neg Relu Sigmoid Sin Tanh HardSwish Identity"
    binary = "Add Sub Mul Div Max Min Equal Less LessOrEqual Greater GreaterOrEqual"
    for name in unary.split():
        yield node(name, Fed(3 * weights(2, 3)))
    for name in "Log", "Reciprocal", "Sqrt":
        yield node(name, Fed(1 + abs(weights(5))))
    for name in binary.split():
        yield node(name, floats(2, 1, 3), floats(2, 1))
    for name in "And", "Or", "Xor":
        yield node(name, Fed([[True], [False]]), Fed([True, False]))
    yield node("Not", Fed([True, False]))
    yield node("Div", Fed([7, -7]), Fed([2, 2]))
    yield node("Mod", Fed([7, -7, 7]), Fed([3, 3, -3]))
    yield node("Mod", floats(4), floats(4), fmod=1)
    yield node("Pow", floats(4), f32(2))
    yield node("Pow", Fed(1 + abs(weights(4))), Fed([1, 2, 3, -1]))
    yield node("Where", Fed([[True], [False]]), floats(3), f32(-1))
    yield node("Cast", Fed(f32([-1.7, 0, 2.9])), to=onnx.TensorProto.INT32)
    yield node("Clip", floats(9), None, f32(0.5))
    yield node("Clip", floats(9), opset=9, min=-0.5)
    yield node("LeakyRelu", floats(5), alpha=0.2)
    yield node("PRelu", floats(2, 3, 2), weights(3, 1))
    yield node("Gelu", floats(5))
    yield node("Gelu", floats(5), approximate="tanh")
    yield node("HardSigmoid", Fed(4 * weights(7)))
    yield node("Gemm", floats(2, 3), weights(4, 3), weights(4), transB=1)
    yield node("Gemm", floats(3, 2), floats(3, 4), floats(2, 1), transA=1, alpha=0.5, beta=2.0)
    yield node("MatMul", floats(2, 1, 2, 3), floats(2, 3, 2))
    yield node("MatMul", floats(2, 2, 3), weights(3))
    yield node("MatMul", floats(3), floats(2, 3, 2))


def moves() -> Iterator[Case]:
    yield node("Constant", value_ints=[1, 2])
    yield node("ConstantOfShape", Fed([2, 3]), value=numpy_helper.from_array(np.array([7])))
    yield node("Range", Fed(f32(5)), f32(1), f32(-1.5))
    yield node("Shape", floats(2, 3, 1), start=-2)
    yield node("Dropout", floats(3), f32(0.5))
    yield node("Flatten", floats(2, 3, 2), axis=-1)
    yield node("Reshape", floats(2, 3, 2), [0, -1])
    yield node("Squeeze", floats(1, 3, 1), opset=11, axes=[-1])
    yield node("Unsqueeze", floats(3), [2, 0])
    yield node("Concat", floats(2, 1), floats(2, 0), floats(2, 3), axis=-1)
    yield node("Expand", floats(3, 1), [2, 1, 2])
    yield node("Tile", floats(2, 3), [2, 2])
    yield node("Transpose", floats(2, 3, 2), perm=[2, 0, 1])
    yield node("Slice", floats(5, 6), [-1, 1], [-(2**63), 2**63 - 1], [1, 0], [-2, 3])
    yield node("Slice", floats(4, 2), opset=9, starts=[1], ends=[-1])
    yield node("Split", floats(7), outputs=3, num_outputs=3)
    yield node("Split", floats(2, 3), [1, 0, 2], outputs=3, axis=1)
    yield node("Trilu", floats(2, 3, 4), np.array(-1), upper=0)
    yield node("Pad", floats(3, 4), [1, -1, 0, 2], f32(7))
    for mode in "reflect", "edge", "wrap":
        yield node("Pad", floats(2, 4), [2, 1], None, [-1], mode=mode)
    yield node("Gather", floats(2, 4, 2), Fed([[-1, 0], [2, 2]]), axis=1)
    yield node("Gather", floats(2, 3), np.array(-2), axis=1)
    yield node("GatherElements", floats(3, 3), Fed([[0, -1], [2, 2]]), axis=1)
    yield node("GatherND", floats(2, 3, 2), Fed([[[1], [-1]], [[0], [0]]]), batch_dims=1)
    yield node("ScatterElements", floats(3, 3), Fed([[1, -1]]), floats(1, 2))
    yield node("ScatterND", floats(3, 2, 2), [[2, 0], [0, 1]], floats(2, 2))
    for reduction in "add", "mul", "max", "min":
        counts = Fed([[3, 4], [5, 6]]), Fed([[1], [1]]), Fed([[2, 9], [7, 1]])
        yield node("ScatterND", *counts, reduction=reduction)
    yield node("ScatterND", floats(3, 2), [[1], [1]], floats(2, 2), reduction="add")
    yield node("NonZero", Fed(f32([[0, 1, 2], [3, 0, 0]])))


def reductions() -> Iterator[Case]:
    for name in "Max", "Mean", "Min", "Prod", "Sum":
        yield node("Reduce" + name, floats(2, 3, 2), [0, -1], keepdims=0)
        yield node("Reduce" + name, Fed([[1, 5], [-2, 4]]), opset=11, axes=[1])
    yield node("ArgMax", Fed(f32([[1, 3, 3], [4, 4, 0]])), axis=1, select_last_index=1)
    yield node("ArgMin", Fed([[1, 3, 3], [1, 2, 4]]), keepdims=0)
    yield node("TopK", Fed(f32([[1, 3], [3, 2], [2, 5]])), [2], outputs=2, axis=0)
    yield node("TopK", Fed([4, 1, 4, 1]), Fed([3]), outputs=2, largest=0)
    yield node("Softmax", floats(2, 3, 2), axis=1)
    yield node("Softmax", floats(2, 3, 2), opset=11)
    yield node("GlobalAveragePool", floats(1, 2, 3, 2))
    yield node("GlobalMaxPool", floats(1, 2, 3))


def layers() -> Iterator[Case]:
    image, filters = floats(1, 2, 5, 6), weights(2, 1, 3, 2)
    yield node("Conv", image, filters, weights(2), group=2, dilations=[1, 2], pads=[1, 0, 2, 1])
    yield node("Conv", floats(1, 2, 7), weights(1, 2, 4), strides=[2], auto_pad="SAME_LOWER")
    yield node("ConvTranspose", image, filters, strides=[2, 1], output_padding=[1, 0])
    yield node("ConvTranspose", image, filters, strides=[2, 2], auto_pad="SAME_UPPER", group=2)
    yield node("DeformConv", image, filters, floats(1, 12, 3, 5), None, floats(1, 6, 3, 5), group=2)
    moved = image, weights(3, 2, 3, 3), floats(1, 36, 3, 6), weights(3)
    yield node("DeformConv", *moved, offset_group=2, strides=[2, 1], pads=[1] * 4)
    yield node("MaxPool", image, kernel_shape=[2, 3], strides=[2, 2], ceil_mode=1)
    yield node("AveragePool", image, kernel_shape=[3, 3], pads=[1, 1, 0, 1], strides=[2, 2])
    yield node("AveragePool", image, kernel_shape=[2, 2], pads=[1] * 4, count_include_pad=1)
    yield node("BatchNormalization", image, weights(2), weights(2), weights(2), f32([0.5, 2]))
    yield node("InstanceNormalization", image, weights(2), weights(2))
    yield node("LayerNormalization", floats(2, 2, 3), weights(2, 3), outputs=3, axis=1)


def geometry() -> Iterator[Case]:
    image, volume = floats(1, 1, 4, 6), floats(1, 1, 3, 2, 4)
    yield node("AffineGrid", floats(2, 2, 3), [2, 1, 2, 3])
    yield node("AffineGrid", floats(1, 3, 4), [1, 1, 2, 1, 3], align_corners=1)
    yield node("GridSample", image, floats(1, 2, 3, 2), opset=16, mode="bicubic")
    yield node("GridSample", volume, floats(1, 2, 1, 2, 3), padding_mode="reflection")
    yield node("Upsample", image, f32([1, 1, 2, 1.5]), opset=9)
    yield node("Resize", image, f32([1, 1, 0.6, 2]), opset=10, mode="linear")
    yield node("Resize", image, None, f32([1, 1, 2, 3]))
    yield node("Resize", Fed(np.arange(12, dtype=np.uint8).reshape(3, 4)), None, None, [5, 3])
    yield node("Resize", volume, None, None, [1, 1, 4, 3, 3], mode="linear")
    yield node(
        "Resize", image, None, None, [3, 3], axes=[2, 3], keep_aspect_ratio_policy="not_larger"
    )
    coordinates = "coordinate_transformation_mode"
    for rounding in "round_prefer_floor", "round_prefer_ceil", "floor", "ceil":
        options = {coordinates: "asymmetric", "nearest_mode": rounding}
        yield node("Resize", image, None, None, [1, 1, 8, 4], **options)  # type: ignore[arg-type]
    variants: list[dict[str, Any]] = [
        {"mode": "linear", coordinates: "align_corners"},
        {"mode": "linear", "antialias": 1},
        {"mode": "cubic", coordinates: "pytorch_half_pixel"},
        {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
        {"mode": "linear", coordinates: "tf_crop_and_resize", "extrapolation_value": 9.0},
    ]
    for variant in variants:
        yield node(
            "Resize", image, f32([0, 0, 0.2, 0.3, 1, 1, 0.9, 1.3]), None, [1, 1, 5, 3], **variant
        )
    boxes = Fed(f32([[0.3, 0.6, 4.1, 2.9], [2.2, 1.1, 3.4, 3.3]]))
    for opset in 11, 16:
        yield node("RoiAlign", image, boxes, Fed([0, 0]), opset=opset, output_width=2)
    corners, scores = Fed(4 * abs(weights(2, 9, 4))), floats(2, 2, 9)
    yield node("NonMaxSuppression", corners, scores, [3], f32([0.1]), f32([-0.5]))
    yield node("NonMaxSuppression", corners, scores, [9], f32([0.1]), center_point_box=1)
    yield node("NonMaxSuppression", corners, scores)


def empties() -> Iterator[Case]:
    yield node("Add", floats(0, 3), floats(1, 3))
    yield node("MatMul", floats(2, 0), floats(0, 3))
    yield node("Conv", floats(0, 1, 4, 4), weights(2, 1, 3, 3))
    yield node("Pad", floats(0, 2), [0, 0, 3, 0], f32(1))
    yield node("Softmax", floats(0, 3))
    yield node("Reshape", floats(0, 6), [-1, 2])
    yield node("ScatterND", floats(2, 2), Fed(np.zeros((0, 1), np.int64)), floats(0, 2))
    for name in "Sum", "Max", "Prod":
        yield node("Reduce" + name, floats(2, 0), [1])


def two_stages() -> Case:
    """A detector in small: choose boxes, suppress them, pool them, and classify what is pooled."""
    g = Graph()
    x, boxes, scores = map(g.name, (floats(1, 2, 6, 6), Fed(3 * abs(weights(8, 4))), floats(8)))
    features = g.Relu(g.Conv(x, weights(3, 2, 3, 3), pads=[1] * 4))
    good = g.Squeeze(g.NonZero(g.Greater(scores, f32(0))), [0])
    some = g.Gather(boxes, good)
    kept = g.NonMaxSuppression(
        g.Unsqueeze(some, [0]), g.Unsqueeze(g.Gather(scores, good), [0, 1]), [5], f32([0.2])
    )
    some = g.Gather(some, g.Gather(kept, np.array(2), axis=1))
    items = g.Gather(kept, np.array(0), axis=1)
    pooled = g.RoiAlign(features, some, items, output_height=2, output_width=2, sampling_ratio=2)
    logits = g.Gemm(g.Flatten(g.Conv(pooled, weights(2, 3, 1, 1))), weights(3, 8), transB=1)
    many, none = Graph(prefix="many"), Graph(prefix="none")
    best = g.If(
        g.Greater(g.Shape(some, end=1), [0]),
        then_branch=many.graph([many.ReduceMax(logits, [0], keepdims=0)]),
        else_branch=none.graph([none.Identity(f32([-1]))]),
    )
    trials = [g.feed, g.feed | {scores: -abs(weights(8))}, g.feed | {scores: abs(weights(8))}]
    return "two_stages", g.model([some, g.Softmax(logits), best, features]), trials


def free_axes() -> Case:
    g = Graph()
    x = g.name(floats(1, 2, 6, 8), "x")
    w = g.Mul(g.name(weights(4, 2, 3, 3), "conv.weight"), f32(0.5))
    y = g.Conv(x, w, g.name(weights(4), "conv.bias"), strides=[2, 2], pads=[1] * 4)
    size = g.Concat(g.Shape(y, end=2), g.Shape(x, start=2), axis=0)
    y = g.Resize(g.Mul(y, g.Sigmoid(y)), None, None, size, mode="linear")
    return "free_axes", g.model([y]), [g.feed, {x: weights(2, 2, 3, 5)}, {x: weights(1, 2, 6, 8)}]


def normed() -> Case:
    """The first batch norm can be folded into its convolution, and the second cannot."""
    g = Graph()
    x = g.name(floats(1, 2, 3, 3))
    for bias in weights(2), None:
        inner = g.Conv(x, weights(2, 2, 2, 2), bias)
        x = g.BatchNormalization(inner, weights(2), weights(2), weights(2), f32([0.5, 2]))
    return "normed", g.model([x, inner]), [g.feed]


def transformer() -> Case:
    g = Graph()
    x = g.name(floats(2, 1, 4, 5))
    theta = g.Reshape(g.Gemm(g.Flatten(x), 0.2 * weights(6, 20), transB=1), [-1, 2, 3])
    return "transformer", g.model([g.GridSample(x, g.AffineGrid(theta, g.Shape(x)))]), [g.feed]


def files_of(case: Case) -> Iterator[tuple[str, bytes]]:
    _, model, trials = case
    yield "model.onnx", model.SerializeToString()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if case[0] == "DeformConv":  # which ONNX Runtime lacks
        session: Any = ReferenceEvaluator(model)
    else:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    for trial, feed in enumerate(trials):
        for kind, arrays in ("input", feed.values()), ("output", session.run(None, feed)):
            for i, array in enumerate(arrays):
                data = numpy_helper.from_array(array).SerializeToString()
                yield f"test_data_set_{trial}/{kind}_{i}.pb", data


def bars() -> Any:
    """Classify pictures of 12×12 by whether a bar in their middle lies or stands."""
    wide, thin = (np.exp(-(((np.arange(12) - 5.5) / spread) ** 2)) for spread in (4, 1.5))
    lying = np.outer(thin, wide) - np.outer(wide, thin)
    g = Graph()
    x = g.Flatten(g.name(floats(1, 1, 12, 12), "picture"))
    return g.model([g.Gemm(x, g.name(f32([lying, -lying]).reshape(2, -1), "fc.weight"), transB=1)])


def detector(rows: list[Any], packed: bool, **metadata: str) -> Any:
    """Find the same boxes in any picture, in the layouts of ultralytics' exports."""
    g = Graph()
    nothing = g.Mul(g.ReduceMean(g.name(floats(1, 3, 64, 64), "images"), keepdims=0), f32(0))
    model = g.model([g.Add(f32([np.transpose(rows) if packed else rows]), nothing)], fixed=True)
    usual = {"task": "detect", "imgsz": "[64, 64]", "names": repr({0: "cat", 1: "dog's bowl"})}
    helper.set_model_props(model, usual | metadata)
    return model


def main() -> None:
    root = Path(sys.argv[1])
    cases = [*arithmetic(), *moves(), *reductions(), *layers(), *geometry(), *empties()]
    names = [f"{case[0]}_{sum(c[0] == case[0] for c in cases[:i])}" for i, case in enumerate(cases)]
    for case in two_stages(), free_axes(), normed(), transformer():
        cases, names = [*cases, case], [*names, case[0]]
    with zipfile.ZipFile(root / "models/onnx/testdata/cases.zip", "w") as archive:
        for name, case in zip(names, cases, strict=True):
            for path, data in files_of(case):
                archive.writestr(zipfile.ZipInfo(f"{name}/{path}"), data)
    onnx.save(bars(), root / "docs/testdata/bars.onnx")
    onnx.save(free_axes()[1], root / "examples/infer/testdata/free.onnx")
    onnx.save(node("Softsign", floats(2))[1], root / "examples/infer/testdata/lacking.onnx")

    folder = root / "examples/detector/testdata"
    centred = [[16, 32, 16, 16, 0.9, 0.5], [17, 32, 16, 16, 0.8, 0.1], [60, 32, 16, 8, 0.1, 0.6]]
    onnx.save(detector([*centred, [5, 5, 4, 4, 0.2, 0.1]], packed=True), folder / "plain.onnx")
    corners = [[8, 24, 24, 40, 0.9, 0], [52, 28, 68, 36, 0.6, 1], [0, 0, 0, 0, 0, 0]]
    onnx.save(detector(corners, packed=False, args="{'nms': True}"), folder / "nms.onnx")
    shares = [[15 / 16, 0.5, 0.25, 0.25, 0.1, 0.6], [0.25, 0.5, 0.25, 0.5, 0.9, 0.5]]
    onnx.save(detector(shares, False, description="Ultralytics rtdetr-l"), folder / "detr.onnx")


if __name__ == "__main__":
    main()
