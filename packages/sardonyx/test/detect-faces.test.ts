import { expect, test } from "bun:test";
import { floats, info, ints, model, node, tensor } from "../../../test/helpers/files.ts";
import { BUN, inPackage, workspace } from "./helpers/cli.ts";
import { writePng } from "./helpers/png.ts";
import { serverStarter } from "./helpers/servers.ts";

const { folder, write } = workspace();
const start = serverStarter(folder);

/**
 * It has UltraFace's inputs and outputs. Each quarter of the picture is a candidate, which scores
 * if it is bright.
 */
const DETECTOR = model({
  inputs: [info("input", "float32", [1, 3, 240, 320])],
  initializers: [
    tensor("channels", ints([1])),
    tensor("column", ints([1, 4, 1])),
    tensor("gains", floats([-3, 3])),
    tensor(
      "quarters",
      floats([0, 0, 0.5, 0.5, 0.5, 0, 1, 0.5, 0, 0.5, 0.5, 1, 0.5, 0.5, 1, 1], [1, 4, 4]),
    ),
  ],
  nodes: [
    node("AveragePool", ["input"], ["pooled"], { kernel_shape: [120, 160], strides: [120, 160] }),
    node("ReduceMean", ["pooled", "channels"], ["grey"]),
    node("Reshape", ["grey", "column"], ["brightness"]),
    node("Mul", ["brightness", "gains"], ["logits"]),
    node("Softmax", ["logits"], ["scores"]),
    node("Identity", ["quarters"], ["boxes"]),
  ],
  outputs: ["scores", "boxes"],
});

test("the example answers a picture with boxes in its pixels", async () => {
  write({ "detector.onnx": DETECTOR });
  const { url } = await start(
    [...BUN, inPackage("../../examples/detect-faces.ts"), "detector.onnx"],
    { PORT: "0" },
  );
  const upload = (file) => {
    const body = new FormData();
    body.set("picture", new Blob([file]));
    return fetch(url, { method: "POST", body });
  };
  const pixel = (x, y) => new Array(3).fill(x >= 50 && y < 30 ? 255 : 0);

  expect((await upload("not a picture")).status).toBe(400);
  expect((await fetch(url)).status).toBe(400);
  const response = await upload(writePng({ width: 100, height: 60, pixel }));
  expect(await response.json()).toEqual([
    { score: expect.closeTo(0.997, 2), box: [50, 0, 100, 30] },
  ]);
}, 60_000);
