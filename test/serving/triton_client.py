"""Checks `sardonyx serve` with NVIDIA's client, in both encodings.

Usage: triton_client.py CASE_FOLDER COMMAND..., where COMMAND runs sardonyx.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import tritonclient.http as triton
from onnx import helper
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

TOKEN = "secret"
INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
FLOATS = [np.float16, np.float32, np.float64]
ROWS = [
    np.array([True, False, False]),
    np.array([b"", 'na\u00efve "NaN"'.encode(), b"a\0b"], dtype=object),
    *(np.array([np.iinfo(kind).min, 1, np.iinfo(kind).max - 2], dtype=kind) for kind in INTEGERS),
    *(
        np.array([np.nan, np.inf, -np.inf, -0.0, 0.1, np.finfo(kind).max], dtype=kind)
        for kind in FLOATS
    ),
]
# Whether the inputs are binary, and whether the outputs are.
ENCODINGS = list(itertools.product([False, True], repeat=2))


def bearer():
    """New for each call, since the client adds its own headers to those that it is given."""
    return {"Authorization": f"Bearer {TOKEN}"}


def write_transposers(repository):
    """One model for each datatype, named after it, in Triton's layout."""
    for row in ROWS:
        element = helper.np_dtype_to_tensor_dtype(row.dtype)
        x, y = (helper.make_tensor_value_info(name, element, [None, None]) for name in "xy")
        graph = helper.make_graph(
            [helper.make_node("Transpose", ["x"], ["y"])], "transpose", [x], [y]
        )
        folder = repository / np_to_triton_dtype(row.dtype) / "3"
        folder.mkdir(parents=True)
        onnx.save(
            helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)]),
            folder / "model.onnx",
        )


def as_input(name, array, binary):
    wrapped = triton.InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype))
    wrapped.set_data_from_numpy(array, binary_data=binary)
    return wrapped


def check_datatypes(client):
    for row, (binary_in, binary_out) in itertools.product(ROWS, ENCODINGS):
        x = np.stack([row, row[::-1]])
        inputs, outputs = (
            [as_input("x", x, binary_in)],
            [triton.InferRequestedOutput("y", binary_data=binary_out)],
        )
        result = client.infer(
            np_to_triton_dtype(x.dtype), inputs, "3", outputs, request_id="7", headers=bearer()
        )
        assert result.get_response()["id"] == "7"
        y = result.as_numpy("y")
        if x.dtype == object and not binary_out:
            y = np.vectorize(str.encode, otypes=[object])(y)
        np.testing.assert_array_equal(y, x.T, strict=True)
        if x.dtype in FLOATS:
            np.testing.assert_array_equal(np.signbit(y[y == 0]), [True, True])


def check_case(client, case):
    def read(kind, index):
        return onnx.numpy_helper.to_array(
            onnx.load_tensor(case / "test_data_set_0" / f"{kind}_{index}.pb")
        )

    metadata = client.get_model_metadata(case.name, headers=bearer())
    names = [output["name"] for output in metadata["outputs"]]
    for binary, compression in [(False, None), (True, None), (False, "gzip"), (True, "deflate")]:
        inputs = [
            as_input(item["name"], read("input", i), binary)
            for i, item in enumerate(metadata["inputs"])
        ]
        # With no outputs named, the client asks for all, in binary.
        outputs = (
            None
            if binary
            else [triton.InferRequestedOutput(name, binary_data=False) for name in names]
        )
        algorithms = {
            "request_compression_algorithm": compression,
            "response_compression_algorithm": compression,
        }
        result = client.infer(case.name, inputs, outputs=outputs, headers=bearer(), **algorithms)
        for index, name in enumerate(names):
            expected = read("output", index)
            np.testing.assert_allclose(
                result.as_numpy(name), expected, atol=1e-4 * np.abs(expected).max(), strict=True
            )


def check_refusals(client):
    # The client sends all of a body before it reads an answer, also one that comes early.
    large = np.zeros((1000, 3000), np.float32)
    for model, x, headers, status in [
        ("FP32", np.zeros((1, 1), np.int32), bearer(), "400"),
        ("FP32", large[:500], {}, "401"),
        ("absent", large[:500], bearer(), "404"),
        ("FP32", large, bearer(), "413"),
    ]:
        try:
            client.infer(model, [as_input("x", x, True)], headers=headers)
        except InferenceServerException as error:
            assert error.status() == status, error
        else:
            raise AssertionError(f"Expected status {status}")


def check(client, case):
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.is_model_ready("FP32", "3", headers=bearer())
    assert not client.is_model_ready("FP32", "1", headers=bearer())
    assert "binary_tensor_data" in client.get_server_metadata(headers=bearer())["extensions"]
    check_refusals(client)
    check_datatypes(client)
    check_case(client, case)


def main(case, *command):
    with tempfile.TemporaryDirectory() as repository:
        write_transposers(Path(repository))
        flags = ["--port=0", "--json", "--threads=1", "--max-body=10000000", f"--token={TOKEN}"]
        server = subprocess.Popen(
            [*command, "serve", repository, case, *flags], stdout=subprocess.PIPE
        )
        try:
            url = json.loads(server.stdout.readline())["url"]
            check(triton.InferenceServerClient(url.removeprefix("http://")), Path(case))
        finally:
            server.terminate()
        assert server.wait() == 0
    print(
        f"{Path(command[0]).name}: {len(ROWS)} datatypes and {Path(case).name} are right in both encodings."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
