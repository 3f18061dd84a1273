"""Writes cases in the ONNX backend-test layout. The expected outputs are native onnxruntime's."""

import json

import numpy as np
import onnx
import onnxruntime

FLOAT_TOLERANCE = 1e-3
# An activation that quantises the other way moves every later value, so dynamic int8 models get
# more room.
INT8_TOLERANCE = 5e-2


def open_reference(folder):
    options = onnxruntime.SessionOptions()
    # Without this, onnxruntime's integer products saturate on processors that lack VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(folder / "model.onnx", options)


def write_case(folder, data_sets, **facts):
    """Completes the case whose model is in `folder`. Data set 0 is the one to time."""
    session = open_reference(folder)
    output_names = [output.name for output in session.get_outputs()]
    for index, feeds in enumerate(data_sets):
        target = folder / f"test_data_set_{index}"
        target.mkdir(exist_ok=True)
        inputs = {item.name: feeds[item.name] for item in session.get_inputs()}
        outputs = dict(zip(output_names, session.run(None, inputs), strict=True))
        assert all(np.isfinite(value).all() and value.any() for value in outputs.values())
        for kind, values in (("input", inputs), ("output", outputs)):
            for position, (name, value) in enumerate(values.items()):
                onnx.save_tensor(
                    onnx.numpy_helper.from_array(value, name), target / f"{kind}_{position}.pb"
                )
    scale = INT8_TOLERANCE if folder.name.endswith("-int8") else FLOAT_TOLERANCE
    # Written last: its presence says that the case is complete.
    (folder / "data.json").write_text(json.dumps({"scale": scale, **facts}))
