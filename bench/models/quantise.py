"""Quantises a float model to dynamic int8, or to the 4-bit blocks of MatMulNBits."""

import numpy as np
import onnx
from onnxruntime.quantization import QuantType, quantize_dynamic

BLOCK_SIZE = 32


def four_bit_product(name, source, weight, target):
    """The node and the constants of `target = source @ weight`, with symmetric 4-bit blocks."""
    depth, columns = weight.shape
    blocks = weight.T.reshape(columns, depth // BLOCK_SIZE, BLOCK_SIZE)
    # The value of largest magnitude becomes -8, the level that has no positive twin.
    scales = np.take_along_axis(blocks, np.abs(blocks).argmax(axis=2, keepdims=True), axis=2) / -8
    levels = np.clip(np.rint(blocks / np.where(scales == 0, 1, scales)) + 8, 0, 15).astype(np.uint8)
    constants = [
        onnx.numpy_helper.from_array(levels[..., 0::2] | levels[..., 1::2] << 4, f"{name}_blocks"),
        onnx.numpy_helper.from_array(scales.ravel(), f"{name}_scales"),
    ]
    node = onnx.helper.make_node(
        "MatMulNBits",
        [source, *(constant.name for constant in constants)],
        [target],
        name,
        domain="com.microsoft",
        K=depth,
        N=columns,
        bits=4,
        block_size=BLOCK_SIZE,
    )
    return node, constants


def quantise_to_four_bits(path):
    """Replaces every product with a constant matrix in the model at `path`."""
    model = onnx.load(path)
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in weights:
            weight = weights[node.input[1]]
            values = onnx.numpy_helper.to_array(weight)
            product, constants = four_bit_product(node.name, node.input[0], values, node.output[0])
            node.CopyFrom(product)
            model.graph.initializer.remove(weight)
            model.graph.initializer.extend(constants)
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    onnx.save(model, path)


def quantise_as_named(name, path):
    if name.endswith("-int8"):
        quantize_dynamic(path, path, weight_type=QuantType.QInt8)
    if name.endswith("-q4"):
        quantise_to_four_bits(path)
