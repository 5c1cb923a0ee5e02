"""Record PyTorch's values for each of Gorgonia's ops, for rows_test.go. Run it with "make golden".

A case is a line of JSON: the name of Gorgonia's function, its parameters, its inputs, and the
result y. With w[i] = cos(i), "first" has the gradients of the sum of w * (y + y * y / 4), and
"second" has those of the sum of w times each of the first.
"""

import gzip
import itertools
import json
import sys
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

Function = Callable[..., Tensor]

# Squares hide mistakes in shapes, and axes of length 1 take paths of their own.
SHAPES = [(4,), (3, 2), (3, 3), (1, 4), (4, 1), (2, 3, 2), (2, 1, 3), (2, 2, 3, 2), (1, 3, 1, 2)]
DEEP = (2, 1, 2, 2, 2)

lines: list[str] = []


def noise(*shape: int) -> Tensor:
    """Make odd sixteenths, which compress well. Some tie."""
    return (2 * torch.randint(-12, 12, shape) + 1) / 16


def distinct(*shape: int) -> Tensor:
    """Make values that never tie."""
    return torch.randperm(torch.Size(shape).numel()).reshape(shape) / 16 - 33 / 32


def chances(*shape: int) -> Tensor:
    return torch.randint(1, 16, shape) / 16


def listed(x: Tensor) -> list[float]:
    return [float(f"{v:.11g}") for v in x.detach().double().flatten().tolist()]


def weighed(x: Tensor) -> Tensor:
    return (x.flatten() * torch.arange(x.numel()).double().cos()).sum()


def gradients(cost: Tensor, inputs: list[Tensor]) -> Sequence[Tensor]:
    if not cost.requires_grad:
        return [torch.zeros_like(x) for x in inputs]
    return list(torch.autograd.grad(cost, inputs, create_graph=True, materialize_grads=True))


def record(name: str, f: Function, *inputs: Tensor, order: int = 2, **parameters: Any) -> None:
    """Record a case, with derivatives up to an order. The parameters are those of the Go test."""
    floats = [x.requires_grad_() for x in inputs if x.is_floating_point()]
    y = f(*inputs)
    case = {"op": name, "y": listed(y), **parameters}
    case["inputs"] = [
        {"int": not x.is_floating_point(), "shape": list(x.shape), "values": listed(x)}
        for x in inputs
    ]
    if order > 0 and floats and y.is_floating_point():
        first = gradients(weighed(y + y * y / 4), floats)
        case["first"] = [listed(g) for g in first]
        if order > 1:
            second = gradients(torch.stack([weighed(g) for g in first]).sum(), floats)
            case["second"] = [listed(g) for g in second]
    lines.append(json.dumps(case, allow_nan=False, separators=(",", ":")))


def subsets(rank: int) -> list[tuple[int, ...]]:
    return [s for n in range(1, rank + 1) for s in itertools.combinations(range(rank), n)]


def unary() -> None:
    anywhere: dict[str, Function] = {
        "Abs": torch.abs, "Sign": torch.sign, "Ceil": torch.ceil, "Floor": torch.floor,
        "Sin": torch.sin, "Cos": torch.cos, "Exp": torch.exp, "Expm1": torch.expm1,
        "Neg": torch.neg, "Square": torch.square, "Cube": lambda x: x**3, "Tanh": torch.tanh,
        "Inverse": torch.reciprocal, "Sigmoid": torch.sigmoid, "Softplus": F.softplus,
        "Rectify": F.relu, "LeakyRelu": partial(F.leaky_relu, negative_slope=0.25),
        "Mish": F.mish, "Iop": torch.clone, "Log(Sigmoid)": F.logsigmoid,
        "Log(1-Sigmoid)": lambda x: F.logsigmoid(-x), "Log1p(Exp)": F.softplus,
    }  # fmt: skip
    below_one: dict[str, Function] = {
        "Log": torch.log, "Log2": torch.log2, "Log1p": torch.log1p, "Sqrt": torch.sqrt,
        "InverseSqrt": torch.rsqrt, "Log(1-x)": lambda x: (1 - x).log(), "Log(x+1)": torch.log1p,
    }  # fmt: skip
    for shape in [(), (2, 1, 3)]:
        for functions, values in [(anywhere, noise), (below_one, chances)]:
            for name, f in functions.items():
                record(name, f, values(*shape))
    for name in ["Sigmoid", "Softplus", "Tanh", "Log(Sigmoid)", "Log(1-Sigmoid)", "Log1p(Exp)"]:
        record(name, anywhere[name], torch.tensor([-900.0, -40, 0, 40, 900]), order=1)


def binary() -> None:
    arithmetic: dict[str, Function] = {
        "Add": torch.add, "Sub": torch.sub, "HadamardProd": torch.mul, "HadamardDiv": torch.div,
        "MinBetween": torch.minimum, "MaxBetween": torch.maximum,
    }  # fmt: skip
    comparisons: dict[str, Function] = {
        "Lt": torch.lt, "Gt": torch.gt, "Lte": torch.le, "Gte": torch.ge, "Eq": torch.eq,
        "Ne": torch.ne,
    }  # fmt: skip
    for a, b in [((2, 3), (2, 3)), ((2, 3), ()), ((), (4,)), ((), ())]:
        for name, f in arithmetic.items():
            if a == b or "Between" not in name:
                record(name, f, noise(*a), noise(*b))
        record("Pow", torch.pow, chances(*a), noise(*b))
        record("BinaryXent", lambda p, y: -y * p.log() - (1 - y) * (1 - p).log(),
               chances(*a), chances(*b))  # fmt: skip
        for (name, f), same in itertools.product(comparisons.items(), [False, True]):
            x, y = (torch.randint(2, shape).double() for shape in (a, b))
            record(name, f, x, y, flag=same)
    left, right = [-7, 7, 2, 0], [2, -2, 2, 5]
    whole = arithmetic | comparisons | {"HadamardDiv": partial(torch.div, rounding_mode="trunc")}
    for name, f in whole.items():
        record(name, f, torch.tensor(left), torch.tensor(right))
    for name in ["MinBetween", "MaxBetween"]:
        record(name, arithmetic[name], torch.tensor(left) / 4, torch.tensor(right) / 4)
    record("Pow", torch.pow, torch.tensor([0.0, 0, 0, 2]), torch.tensor([1.0, 2, 3, 0]), order=1)
    record("NewConstant", lambda x: (x + torch.arange(12)) * 3, noise(12))
    record("ConvType", lambda x: x.float().double(), noise(2, 3))
    record("ConvType(Int)", lambda x: x.long().double(), noise(2, 3) * 3, order=0)


def broadcasts(shape: tuple[int, ...]) -> None:
    for axes in subsets(len(shape)):
        small = [1 if axis in axes else n for axis, n in enumerate(shape)]
        record("BroadcastSub", torch.sub, noise(*shape), noise(*small), lists=[[], axes])
        if len(axes) == 1:
            record("BroadcastHadamardProd", torch.mul, noise(*small), noise(*shape),
                   lists=[axes, []])  # fmt: skip


def reductions(shape: tuple[int, ...]) -> None:
    functions: dict[str, Function] = {"Sum": torch.sum, "Mean": torch.mean, "Max": torch.amax}
    every = subsets(len(shape))
    for axes in [(), *every, *(s[::-1] for s in every if len(s) == 2 and s[0] == 0)]:
        for name, f in functions.items():
            if name == "Sum" or len(shape) < 4 or len(axes) < 2 or axes == (2, 3):
                record(name, partial(f, dim=axes), (noise(*shape) * 2).round(), lists=[axes])
    for name in ["Sum", "Max"]:
        x = torch.randint(-9, 9, shape)
        record(name, partial(functions[name], dim=len(shape) - 1), x, lists=[[len(shape) - 1]])


def sparsemax(x: Tensor, dim: int) -> Tensor:
    """Project on the simplex, after Martins and Astudillo. The threshold is the greatest mean."""
    sums = x.movedim(dim, -1).sort(descending=True).values.cumsum(-1)
    threshold = ((sums - 1) / torch.arange(1, x.shape[dim] + 1)).amax(-1, keepdim=True)
    return (x - threshold.movedim(-1, dim)).relu()


def along(shape: tuple[int, ...], axis: int) -> None:
    n, rank = shape[axis], len(shape)
    of = partial(record, axis=axis)
    for scale in [1, 1024] if axis == 0 else [1]:
        of("SoftMax", partial(F.softmax, dim=axis), distinct(*shape) * scale)
        of("LogSoftMax", partial(F.log_softmax, dim=axis), distinct(*shape) * scale)
    of("Log(SoftMax)", partial(F.log_softmax, dim=axis), noise(*shape))
    of("Sparsemax", partial(sparsemax, dim=axis), distinct(*shape) * 19 / 16)
    for p in [1, 2, 3, 4, -1] if rank < 3 else [1 + axis]:
        of("Norm", partial(torch.linalg.vector_norm, ord=p, dim=axis), noise(*shape), count=p)
    of("SizeOf", lambda x: x * n, noise(*shape))
    for picks in [[n - 1, 0, n - 1], [n - 1]]:
        of("ByIndices", lambda x, i: x.index_select(axis, i), noise(*shape), torch.tensor(picks))
    for bounds in [(n - 1, n, 1), (0, 2, 1), (1, n + 2, 1), (0, 4, 2)][:n]:
        index = (*[slice(None)] * axis, slice(*bounds))
        of("Slice", itemgetter(index), noise(*shape), lists=[bounds])
    other = [1 + n % 2 if i == axis else m for i, m in enumerate(shape)]
    of("Concat", lambda a, b: torch.cat([a, b, a], axis), noise(*shape), noise(*other))
    order = [(i + axis + 1) % rank for i in range(rank)]
    record("Transpose", lambda x: x.permute(order), noise(*shape), lists=[order])


def moves() -> None:
    for name, f in [
        ("SoftMax", F.softmax),
        ("LogSoftMax", F.log_softmax),
        ("Sparsemax", sparsemax),
    ]:
        record(name, partial(f, dim=-1), distinct(2, 2, 3) * 19 / 16, axis=-1)
    for shape in [(3,), (2, 2), (1, 3), (2, 1, 2)]:
        last = [n - 1 for n in shape]
        record("At", lambda x: x.flatten()[-1], noise(*shape), lists=[last])
        record("DiagFlat", torch.diagflat, noise(*shape))
        record("Reshape", torch.flatten, noise(*shape), lists=[[1, torch.Size(shape).numel()]])
    for x in [noise(2, 4, 3), torch.randint(9, (2, 4, 3))]:
        x = x.detach()
        record("At", lambda x: x[1, 2, 0], x.clone(), lists=[[1, 2, 0]])
        record("Slice", lambda x: x[1, 1:3, :2], x.clone(), lists=[[1, 2, 1], [1, 3, 1], [0, 2, 1]])
        record("Transpose", lambda x: x.permute(2, 1, 0), x.clone(), lists=[[]])
        record("Unconcat", lambda x: x[:, 2:], x.clone(), axis=1, count=2)
        record("Concat", lambda a, b: torch.cat([a, b, a], 2), x.clone(), x + 1, axis=2)
    record("KeepDims", lambda x: x - x.sum(1, keepdim=True), noise(3, 2), axis=1)
    record("KeepDims", lambda x: x - x.sum(0, keepdim=True), noise(3, 2), axis=0)
    record("BroadcastSub", torch.sub, noise(3, 1), noise(1, 2), lists=[[1], [0]])
    record("BroadcastSub", torch.sub, noise(2, 3), noise(3), lists=[[], [0]])
    record("BroadcastSub", lambda a, b: a - b[:, None], noise(2, 3), noise(2), lists=[[], [1]])


def batched(a: Tensor, b: Tensor, turns: Sequence[int]) -> Tensor:
    return (a.mT if turns[0] else a) @ (b.mT if turns[1] else b)


def products() -> None:
    for m, k, n in [(2, 3, 4), (3, 3, 3), (1, 3, 2), (2, 1, 3), (2, 3, 1)]:
        for a, b in itertools.product([(m, k), (k,)], [(k, n), (k,)]):
            record("Mul", torch.matmul, noise(*a), noise(*b))
        record("OuterProd", torch.outer, noise(m), noise(n))
        for turns in itertools.product([0, 1], repeat=2):
            left, right = (k, m) if turns[0] else (m, k), (n, k) if turns[1] else (k, n)
            batch = (2,) if m != 3 else (2, 1)
            record("BatchedMatMul", partial(batched, turns=turns), noise(*batch, *left),
                   noise(*batch, *right), lists=[turns])  # fmt: skip
    for first, second, axes in [
        ((3,), (3,), ([0], [0])), ((2, 3), (3, 2), ([1], [0])), ((2, 3), (3, 2), ([0], [1])),
        ((2, 3), (3, 2), ([0, 1], [1, 0])), ((2, 3, 2), (3,), ([1], [0])),
        ((2, 3, 4), (4, 1, 2), ([2, 0], [0, 2])), ((2, 2, 2), (2, 2, 2), ([1], [2])),
        ((2,), (3,), ([], [])),
    ]:  # fmt: skip
        record("Tensordot", partial(torch.tensordot, dims=axes), noise(*first), noise(*second),
               lists=axes)  # fmt: skip


def columns(x: Tensor, **window: Any) -> Tensor:
    return F.unfold(x, **window).mT


def windows() -> None:
    for shape in [(2, 2, 4, 5), (1, 1, 4, 4)]:
        for lists in [
            [(2, 2), (0, 0), (2, 2), (1, 1)], [(3, 3), (1, 1), (1, 1), (1, 1)],
            [(2, 3), (0, 1), (1, 2), (1, 1)], [(1, 1), (0, 0), (1, 1), (1, 1)],
            [(1, 2), (0, 0), (1, 2), (1, 1)], [(3, 1), (1, 0), (3, 2), (1, 1)],
            [(2, 2), (1, 2), (2, 1), (2, 3)],
        ]:  # fmt: skip
            size, pad, stride, dilation = lists
            window: dict[str, Any] = {"padding": pad, "stride": stride, "dilation": dilation}
            filters = noise(2, shape[1], *size)
            record("Conv2d", partial(F.conv2d, **window), noise(*shape), filters, lists=lists)
            if shape[0] == 1 or dilation != (1, 1):
                unfold = partial(columns, kernel_size=size, **window)
                record("Im2Col", unfold, noise(*shape), lists=lists)
            if dilation == (1, 1):
                pool = partial(F.max_pool2d, kernel_size=size, **window)
                record("MaxPool2D", pool, noise(*shape), lists=lists)
        record("GlobalAveragePool2D", lambda x: x.mean((2, 3)), noise(*shape))
    for factor in [1, 2, 3]:
        upsample = partial(F.interpolate, scale_factor=factor)
        record("Upsample2D", upsample, noise(2, 2, 1, 3), count=factor)
    record("MaxPool2D", lambda x: F.max_pool2d(x, 3, 2, (1, 0)), noise(1, 1, 4, 5),
           lists=[(3, 3), (1, 1, 0, 0), (2, 2)])  # fmt: skip
    record("MaxPool1D", lambda x: F.max_pool1d(x[0], 3, 2, 1), noise(1, 2, 1, 7), lists=[[3, 1, 2]])
    record("Conv1d", lambda x, w: F.conv1d(x[:, :, 0], w[:, :, 0], None, 2, 1, 2),
           noise(2, 2, 1, 7), noise(3, 2, 1, 2), lists=[[2, 1, 2, 2]])  # fmt: skip


def batch_norm(x: Tensor, w: Tensor, b: Tensor, mean: Tensor, var: Tensor, *, on: bool) -> Tensor:
    return (
        F.batch_norm(x, mean.detach().clone(), var.detach().clone(), training=on, eps=0.125) * w + b
    )


def group_norm(x: Tensor, w: Tensor, b: Tensor, groups: int) -> Tensor:
    return F.group_norm(x, groups, eps=0.125) * w + b


def norms() -> None:
    for shape in [(3, 4), (2, 4, 3), (2, 4, 1, 2), (1, 4, 2, 2)]:
        each = [1, 4, 1, 1][: len(shape)]
        for on in [True, False]:
            mean, var = noise(4), chances(4)
            record("BatchNorm", partial(batch_norm, mean=mean, var=var, on=on), noise(*shape),
                   noise(*each), noise(*each), evaluates=not on,
                   reals=listed(torch.cat([mean, var])))  # fmt: skip
        for groups in [1, 2, 4]:
            record("GroupNorm", partial(group_norm, groups=groups), noise(*shape), noise(*each),
                   noise(*each), count=groups)  # fmt: skip


def ctc(x: Tensor, *rest: Tensor, reduction: str) -> Tensor:
    return F.ctc_loss(x.log_softmax(2), *rest, reduction=reduction)


def yolo(x: Tensor, anchors: Tensor, stride: int) -> Tensor:
    """Decode as Darknet does, with each cell's anchors side by side."""
    items, side = x.shape[0], x.shape[2]
    raw = x.permute(0, 2, 3, 1).reshape(items, side, side, len(anchors), -1)
    cells = torch.stack(torch.meshgrid([torch.arange(side)] * 2, indexing="xy"), -1)[:, :, None]
    centres = (raw[..., :2].sigmoid() + cells) * stride
    return torch.cat([centres, raw[..., 2:4].exp() * anchors, raw[..., 4:].sigmoid()], -1)


def heads() -> None:
    for targets, lengths in itertools.product([[[1, 1], [2, 1]], [1, 1, 2]], [[4, 4], [4, 2]]):
        for reduction in ["mean", "sum"]:
            record("CTCLoss", partial(ctc, reduction=reduction), noise(4, 2, 3),
                   torch.tensor(targets), torch.tensor(lengths), torch.tensor([2, 1]), order=1,
                   flag=reduction == "mean")  # fmt: skip
    for count, side in [(1, 3), (2, 2)]:
        anchors = torch.tensor([[1.0, 2], [3, 1.5]])[:count]
        record("YOLOv3", partial(yolo, anchors=anchors, stride=6 // side),
               noise(count, count * 6, side, side), reals=listed(anchors), count=6)  # fmt: skip


def moments(x: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    return torch.stack([x * mean, x * x * (variance + mean * mean)])


def draws() -> None:
    """Record the mean and the mean square of x times a random number."""
    laws = torch.distributions
    for name, reals, law in [
        ("UniformRandomNode", [-1, 2], laws.Uniform(-1, 2)),
        ("GaussianRandomNode", [0.5, 0.75], laws.Normal(0.5, 0.75)),
        ("BinomialRandomNode", [4, 0.25], laws.Binomial(4, torch.tensor(0.25))),
    ]:
        record(name, partial(moments, mean=law.mean, variance=law.variance), torch.tensor(0.75),
               reals=reals, draws=True)  # fmt: skip
    for chance, on in itertools.product([0, 0.25, 1], [True, False]):
        mask = F.dropout(torch.ones(1 << 20), chance, on)
        record("Dropout", partial(moments, mean=mask.mean(), variance=mask.var()),
               torch.tensor(0.75), reals=[chance], evaluates=not on,
               draws=on and 0 < chance < 1)  # fmt: skip


def main() -> None:
    """Write rows.json.gz into the folder that the command names."""
    torch.manual_seed(1)
    torch.set_default_dtype(torch.float64)
    for shape in [*SHAPES, DEEP]:
        if shape != DEEP:
            broadcasts(shape)
            reductions(shape)
        for axis in range(len(shape)) if shape != DEEP else [3]:
            along(shape, axis)
    for family in [unary, binary, moves, products, windows, norms, heads, draws]:
        family()
    text = "\n".join(lines).encode()
    (Path(sys.argv[1]) / "rows.json.gz").write_bytes(gzip.compress(text, mtime=0))


if __name__ == "__main__":
    main()
