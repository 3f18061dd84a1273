import { describe, expect, test } from "bun:test";
import { loadModel } from "@sardonyx/onnx-loader";
import {
  decodeModelProto,
  encodeModelProto,
  encodeWithExternalData,
  readModelProto,
} from "@sardonyx/onnx-loader/proto";
import {
  external,
  info,
  message,
  model,
  node,
  packed,
  subgraph,
  tensor,
  tensorWith,
} from "./onnx-writer.ts";
import { expectError, f32 } from "./support.ts";

const copyOf = (bytes) => encodeModelProto(decodeModelProto(bytes));
const withInitializer = (initializer) => model({ initializers: [initializer], outputs: ["w"] });
const ramp = (length) => Array.from({ length }, (_, index) => index);

describe("decoding and encoding keeps", () => {
  const SIGNALLING_NAN = new Uint8Array([1, 0, 0x80, 0x7f]);
  const header = [
    [1, "int64", [1]],
    [2, "int64", 1],
  ];

  test.each(
    Object.entries({
      "the bits of a NaN": message(...header, [4, "bytes", SIGNALLING_NAN]),
      "a field of a newer ONNX": message(
        ...header,
        [9, "bytes", SIGNALLING_NAN],
        [999, "string", "new"],
      ),
      "text that is not UTF-8": message(...header, [
        12,
        "bytes",
        new Uint8Array([0x43, 0xe9, 0xff, 0xc3, 0xa9]),
      ]),
      "a byte-order mark and an emoji": message(...header, [12, "string", "\ufeff\u{1f480}"]),
      "fields that are set to their defaults": message(
        ...header,
        [8, "string", ""],
        [14, "int64", 0],
      ),
      "all 64 bits of an integer": message(
        ...header,
        packed(7, "int64", [-(2n ** 63n), 2n ** 63n - 1n]),
      ),
      "packed doubles": message(...header, packed(10, "double", [0.1, -0])),
      "a reference to external data": external("w", "float32", [1], {
        location: "w.bin",
        checksum: "ab",
      }),
    }),
  )("%s", (_, initializer) => {
    const bytes = withInitializer(initializer);
    expect(copyOf(bytes)).toEqual(bytes);
  });

  test("an attribute's packed floats", async () => {
    const values = { fields: [[20, "int64", 6], packed(7, "float", [1.5, 2])] };
    const bytes = copyOf(model({ nodes: [node("Constant", [], ["y"], { value_floats: values })] }));
    expect((await loadModel(bytes)).constants.get("y")).toEqual(f32([1.5, 2]));
  });

  test("subgraphs as deep as can be loaded", async () => {
    let nodes = [node("Identity", ["x"], ["y"])];
    for (const _ of ramp(60)) {
      nodes = [node("If", ["x"], ["y"], { then_branch: subgraph({ nodes }) })];
    }
    const bytes = model({ nodes, inputs: [info("x", "bool", [])] });
    expect(await loadModel(copyOf(bytes))).toEqual(await loadModel(bytes));
  });
});

describe("external data", () => {
  const bytes = model({
    initializers: [
      tensor("raw", f32(ramp(257))),
      tensorWith("listed", "float32", [300], packed(4, "float", ramp(300))),
      tensor("small", f32([1])),
    ],
    nodes: [node("Constant", [], ["y"], { value: f32(ramp(256)) })],
  });

  test("holds the large tensors, aligned, and loads as the original does", async () => {
    const proto = decodeModelProto(bytes);
    const { model: file, data } = encodeWithExternalData(proto, "m.data");
    const offsets = decodeModelProto(file).graph.initializer.map(
      ({ externalData }) => externalData[1]?.value,
    );
    expect(offsets).toEqual(["0", "1088", undefined]);
    expect(file.length).toBeLessThan(400);
    const externalData = [{ path: "m.data", data: new Blob(data) }];
    expect(await loadModel(file, { externalData })).toEqual(await loadModel(bytes));
    expect(encodeModelProto(proto)).toEqual(copyOf(bytes));
  });

  test("is taken into the model when that is read", async () => {
    const { model: file, data } = encodeWithExternalData(decodeModelProto(bytes), "m.data");
    const { proto, externalFiles } = await readModelProto(file, {
      externalData: [{ path: "m.data", data: new Blob(data) }],
    });
    expect(externalFiles).toEqual(["m.data"]);
    expect(await loadModel(encodeModelProto(proto))).toEqual(await loadModel(bytes));
  });

  test("is needed above 2 GiB", async () => {
    const proto = decodeModelProto(bytes);
    proto.graph.initializer = ramp(513).map(() => decodeModelProto(bytes).graph.initializer[0]);
    const shared = new Uint8Array(2 ** 22);
    for (const initializer of proto.graph.initializer) initializer.rawData = shared;
    await expectError(() => encodeModelProto(proto), "UNSUPPORTED_MODEL", "external data");
    const last = decodeModelProto(
      encodeWithExternalData(proto, "m.data").model,
    ).graph.initializer.at(-1);
    expect(last.externalData[1].value).toBe(`${2 ** 31}`);
  });
});
