"""Judges the files that convert-all.ts wrote, with Python's onnx.

usage: python check_models.py OUT

A copy must equal its original. A converted model must keep its opset and its names, have no input
or output of the old type, and pass the full checker if the original does.
"""

import sys
from collections import Counter
from pathlib import Path

import onnx

OLD_TYPES = {
    "int64-to-int32": onnx.TensorProto.INT64,
    "float16-to-float32": onnx.TensorProto.FLOAT16,
    "float32-to-float16": onnx.TensorProto.FLOAT,
}


def complaint_about(path):
    try:
        onnx.checker.check_model(onnx.load(path), full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError) as error:
        return str(error)
    return None


def interface_of(model):
    constants = {tensor.name for tensor in model.graph.initializer}
    return [
        value for value in [*model.graph.input, *model.graph.output] if value.name not in constants
    ]


def fault_in(converted, original, old_type):
    if [value.name for value in interface_of(converted)] != [
        value.name for value in interface_of(original)
    ]:
        return "its inputs or outputs changed"
    if converted.opset_import[: len(original.opset_import)] != list(original.opset_import):
        return "its opsets changed"
    if any(value.type.tensor_type.elem_type == old_type for value in interface_of(converted)):
        return "an input or output still has the old type"
    return None


def verdict_on(path, source, original):
    """What became of a file, and its fault if it has one."""
    model = onnx.load(path, load_external_data=False)
    if path.stem == "copy":
        return ("equal", None) if model == original else ("FAULTY", "it differs from the original")
    fault = fault_in(model, original, OLD_TYPES[path.stem])
    complaint = fault or complaint_about(path)
    if not complaint:
        return "valid", None
    return (
        ("FAULTY", complaint)
        if fault or not complaint_about(source)
        else ("beyond this checker, as the original", None)
    )


counts = Counter()
for folder in sorted(Path(sys.argv[1]).iterdir()):
    source = folder / "source/model.onnx"
    original = onnx.load(source, load_external_data=False)
    for path in folder.glob("*.onnx"):
        verdict, fault = verdict_on(path, source, original)
        counts[path.stem, verdict] += 1
        if fault:
            print(f"{folder.name}/{path.name}: {fault}")
for (name, verdict), count in sorted(counts.items()):
    print(f"{name}: {count} {verdict}")
sys.exit(not counts or any(verdict == "FAULTY" for _, verdict in counts))
