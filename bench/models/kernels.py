"""Builds a model for each heavy kernel. Its data.json holds the arithmetic operations of one run."""

import math
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper

from cases import write_case
from quantise import quantise_as_named


class Kernel(NamedTuple):
    operator: str
    inputs: dict
    weights: dict
    multiply_adds: int
    attributes: dict
    opset: int = 17


def product(rows, depth, columns):
    return Kernel(
        "MatMul", {"x": (rows, depth)}, {"w": (depth, columns)}, rows * depth * columns, {}
    )


def convolution(channels, filters, side, window, stride=1, groups=1):
    weight = (filters, channels // groups, window, window)
    attributes = {
        "kernel_shape": [window] * 2,
        "pads": [window // 2] * 4,
        "strides": [stride] * 2,
        "group": groups,
    }
    multiply_adds = math.prod(weight) * (side // stride) ** 2
    return Kernel(
        "Conv",
        {"x": (1, channels, side, side)},
        {"w": weight, "b": (filters,)},
        multiply_adds,
        attributes,
    )


def attention(heads, length, size):
    inputs = dict.fromkeys("qkv", (1, heads, length, size))
    return Kernel("Attention", inputs, {}, 2 * heads * length * length * size, {}, opset=23)


KERNELS = {
    "peak-96x128x192": product(96, 128, 192),
    "peak-192x256x192": product(192, 256, 192),
    "peak-240x256x384": product(240, 256, 384),
    "conv-pointwise": convolution(512, 128, side=28, window=1),
    "conv-3x3": convolution(128, 128, side=28, window=3),
    "conv-3x3-strided": convolution(128, 128, side=56, window=3, stride=2),
    "conv-depthwise": convolution(144, 144, side=56, window=3, groups=144),
    "product-up": product(128, 384, 1536),
    "product-down": product(128, 1536, 384),
    "product-int8": product(128, 384, 1536),
    "product-q4": product(128, 384, 1536),
    "row": product(1, 768, 3072),
    "row-int8": product(1, 768, 3072),
    "row-q4": product(1, 768, 3072),
    "attention": attention(12, 256, 64),
}


def build(name, folder):
    kernel = KERNELS[name]
    generator = np.random.default_rng(0)

    def random(shape):
        return generator.standard_normal(shape, np.float32)

    def describe(value, shape):
        return helper.make_tensor_value_info(value, onnx.TensorProto.FLOAT, shape)

    node = helper.make_node(
        kernel.operator, [*kernel.inputs, *kernel.weights], ["y"], name, **kernel.attributes
    )
    inputs = [describe(value, shape) for value, shape in kernel.inputs.items()]
    weights = [
        onnx.numpy_helper.from_array(random(shape), value)
        for value, shape in kernel.weights.items()
    ]
    graph = helper.make_graph([node], name, inputs, [describe("y", None)], weights)
    model = helper.make_model_gen_version(
        graph, opset_imports=[helper.make_opsetid("", kernel.opset)]
    )
    path = folder / "model.onnx"
    onnx.save(onnx.shape_inference.infer_shapes(model), path)
    quantise_as_named(name, path)
    feeds = {value: random(shape) for value, shape in kernel.inputs.items()}
    write_case(folder, [feeds], operations=2 * kernel.multiply_adds)


MAKERS = dict.fromkeys(KERNELS, build)
