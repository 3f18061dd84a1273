import { describe, expect, test } from "bun:test";
import { cast } from "@sardonyx/core/plugin";
import { Tensor } from "sardonyx";
import { imageToTensor, nonMaxSuppression, topK } from "sardonyx/image";
import resizedByPillow from "./fixtures/resized.json";

function picture(width, height, rgba) {
  const pixels = Array.from({ length: width * height }, (_, at) =>
    rgba(at % width, Math.floor(at / width)),
  );
  return { width, height, data: Uint8ClampedArray.from(pixels.flat()) };
}

const grey = (width, height, level) =>
  picture(width, height, (x, y) => [...Array(3).fill(level(x, y)), 255]);
const twoPixels = picture(2, 1, (x) => (x ? [0, 102, 204, 255] : [255, 51, 0, 255]));

async function expectTensor(source, options, dims, values, digits = 3) {
  const { tensor } = await imageToTensor(source, options);
  expect([tensor.type, tensor.dims]).toEqual([options.type ?? "float32", dims]);
  expect([...cast(tensor, "float64").data]).toEqual(
    values.map((value) => expect.closeTo(value, digits)),
  );
}

describe("imageToTensor", () => {
  test.each([
    [{}, [1, 3, 1, 2], [1, 0, 0.2, 0.4, 0, 0.8]],
    [{ layout: "nhwc", channels: "bgr", type: "uint8" }, [1, 1, 2, 3], [0, 51, 255, 204, 102, 0]],
    [{ channels: "grey" }, [1, 1, 1, 2], [0.4164, 0.326]],
    [{ type: "float16" }, [1, 3, 1, 2], [1, 0, 0.2, 0.4, 0, 0.8]],
    [{ mean: [0.5, 0.2, 0], std: 0.5 }, [1, 3, 1, 2], [1, -1, 0, 0.4, 0, 1.6]],
    [{ channels: "bgr", mean: [100, 50, 5] }, [1, 3, 1, 2], [-100, 104, 1, 52, 250, -5]],
    [{ range: 255 }, [1, 3, 1, 2], [255, 0, 51, 102, 0, 204]],
  ])("with %j", (options, dims, values) => expectTensor(twoPixels, options, dims, values));

  test.each(resizedByPillow)(
    "resizes as Pillow does: $filter to $width by $height",
    ({ values, ...options }) => {
      const source = grey(11, 7, (x, y) => ((37 * x * x + 91 * y + 13 * x * y) % 128) + 64);
      const dims = [1, 1, options.height, options.width];
      return expectTensor(source, { ...options, channels: "grey", range: 255 }, dims, values, 2);
    },
  );

  test("shrinks fine stripes to grey", async () => {
    const { tensor } = await imageToTensor(
      grey(90, 1, (x) => 255 * (x % 2)),
      { width: 10, height: 1 },
    );
    for (const value of tensor.data) expect(value).toBeCloseTo(0.5, 1);
  });

  test("keeps the proportions when given one side", async () => {
    expect(
      (
        await imageToTensor(
          grey(40, 30, () => 0),
          { height: 9 },
        )
      ).tensor.dims,
    ).toEqual([1, 3, 9, 12]);
  });

  test("shows the background through transparent pixels, whatever their colour", async () => {
    const source = picture(2, 1, (x) => [0, 255, 0, x ? 51 : 0]);
    await expectTensor(source, {}, [1, 3, 1, 2], [1, 0.8, 1, 1, 1, 0.8]);
    await expectTensor(source, { background: 0, width: 1 }, [1, 3, 1, 1], [0, 0.1, 0]);
  });

  test("crops to the centre, and pads a letterbox", async () => {
    const source = grey(4, 2, (x, y) => 1 + x + 10 * y);
    const options = { channels: "grey", type: "uint8" };
    await expectTensor(
      source,
      { ...options, width: 2, height: 2, fit: "crop" },
      [1, 1, 2, 2],
      [2, 3, 12, 13],
    );
    const bar = Array(4).fill(114);
    const boxed = [...bar, 1, 2, 3, 4, 11, 12, 13, 14, ...bar];
    await expectTensor(
      source,
      { ...options, width: 4, height: 4, fit: "letterbox" },
      [1, 1, 4, 4],
      boxed,
    );
  });

  test.each([
    ["stretch", [40, 30, 120, 90]],
    ["crop", [70, 30, 110, 90]],
    ["letterbox", [40, 10, 120, 100]],
  ])("maps a box back after a %s", async (fit, expected) => {
    const { toPicture } = await imageToTensor(
      grey(200, 100, () => 0),
      { width: 20, height: 20, fit },
    );
    expect(toPicture([4, 6, 12, 18])).toEqual(expected);
    expect(toPicture([0.2, 0.3, 0.6, 0.9], { normalised: true })).toEqual(expected);
  });

  test.each([
    [{ width: 0 }, '"width" must be a whole number'],
    [{ fit: "cover" }, "one of stretch, crop, letterbox"],
    [{ mean: [1, 2] }, '"mean" must be one number or 3'],
    [{ channels: "grey", std: [1, 1, 1] }, '"std" must be one number,'],
    [{ std: 0 }, "must not be 0"],
    [{ width: 1e7, height: 1e7 }, "no room"],
  ])("refuses %j", (options, message) =>
    expect(imageToTensor(twoPixels, options)).rejects.toThrow(message),
  );

  test("refuses pixels that are neither RGB nor RGBA", () =>
    expect(imageToTensor({ width: 2, height: 2, data: new Uint8Array(8) })).rejects.toThrow(
      "4 bytes",
    ));
});

describe("topK", () => {
  test("keeps ties in order, and puts NaN last", () => {
    const order = topK([Number.NaN, 1, -Infinity, Infinity, 1, Infinity], 9).map(
      ({ index }) => index,
    );
    expect(order).toEqual([3, 5, 1, 4, 2, 0]);
  });

  test("takes the softmax of large logits over all classes", () => {
    expect(topK([1000, 1000 + Math.log(3)], 1, { softmax: true })).toEqual([
      { index: 1, score: expect.closeTo(0.75) },
    ]);
  });

  test("reads float16 bits by value", () => {
    const scores = { type: "float16", data: new Uint16Array([0xbc00, 0x3800]), dims: [1, 2, 1, 1] };
    expect(topK(scores, 1)).toEqual([{ index: 1, score: 0.5 }]);
  });

  test("refuses a batch", () => {
    expect(() => topK(new Tensor("float32", [1, 2, 3, 4], [2, 2]))).toThrow("one row");
  });
});

describe("nonMaxSuppression", () => {
  const detections = [
    { name: "overlaps best", box: [2, 0, 12, 10], score: 0.8 },
    { name: "best", box: [0, 0, 10, 10], score: 0.9 },
    { name: "overlaps a suppressed box", box: [4, 0, 14, 10], score: 0.7 },
    { name: "other label", box: [0, 0, 10, 10], score: 0.6, label: 1 },
    { name: "empty", box: [5, 5, 5, 5], score: 0.1 },
  ];

  test.each([
    [{}, ["best", "overlaps a suppressed box", "other label", "empty"]],
    [{ iouThreshold: 0.3, scoreThreshold: 0.5 }, ["best", "other label"]],
    [{ iouThreshold: 0.7, limit: 2 }, ["best", "overlaps best"]],
  ])("with %j", (options, names) => {
    expect(nonMaxSuppression(detections, options).map(({ name }) => name)).toEqual(names);
  });
});
