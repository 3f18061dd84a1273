import { describe, expect, test } from "bun:test";
import { loadDarknet } from "@sardonyx/darknet-loader";
import {
  BATCH,
  cfgOf,
  expectValues,
  images,
  noisyImages,
  range,
  run,
  sigmoid,
  sum,
  weightsOf,
} from "./support.ts";

const ANCHORS = "anchors=1,2,3,1.5,2,2.5 num=3 classes=3";
const x = noisyImages([16, 4, 6], 2);
/** What a maxpool of size 1 and stride 2 makes of x. */
const coarse = images([16, 2, 3], (n, c, row, column) => x.at(n, c, 2 * row, 2 * column));

/** The candidates of image n, each { box, scores }. */
function decode(
  raw,
  n,
  anchors,
  { unit = [6, 4], scale = 1, squash = sigmoid, grow = Math.exp, classify } = {},
) {
  const [, , rows, columns] = raw.dims;
  return range(rows * columns).flatMap((cell) =>
    anchors.map((anchor, at) => {
      const [row, column] = [Math.floor(cell / columns), cell % columns];
      const [tx, ty, tw, th, objectness, ...classes] = range(8).map((field) =>
        raw.at(n, at * 8 + field, row, column),
      );
      const cx = (column + squash(tx) * scale - (scale - 1) / 2) / columns;
      const cy = (row + squash(ty) * scale - (scale - 1) / 2) / rows;
      const [w, h] = [tw, th].map((value, axis) => (grow(value) * anchor[axis]) / unit[axis]);
      const scores = (classify?.(classes) ?? classes.map(squash)).map(
        (chance) => chance * squash(objectness),
      );
      return { box: [cx - w / 2, cy - h / 2, cx + w / 2, cy + h / 2], scores };
    }),
  );
}

function expectCandidates({ boxes, scores }, candidatesOf) {
  const all = range(BATCH).flatMap(candidatesOf);
  expectValues(boxes, {
    dims: [BATCH, all.length / BATCH, 4],
    data: all.flatMap(({ box }) => box),
  });
  expectValues(scores, {
    dims: [BATCH, all.length / BATCH, 3],
    data: all.flatMap(({ scores }) => scores),
  });
}

const [A, B, C] = [
  [1, 2],
  [3, 1.5],
  [2, 2.5],
];
const TWO_HEADS = `[empty] [max] size=1 stride=2 [yolo] ${ANCHORS} mask=2,0 [route] layers=0 [yolo] ${ANCHORS} mask=0,1 scale_x_y=1.2`;

test("yolo heads are joined in cfg order", async () => {
  expectCandidates(await run(x, TWO_HEADS), (n) => [
    ...decode(coarse, n, [C, A]),
    ...decode(x, n, [A, B], { scale: 1.2 }),
  ]);
});

test("raw heads are their inputs", async () => {
  const outputs = await run(x, TWO_HEADS, [], { rawHeads: true });
  expect(Object.keys(outputs)).toEqual(["head_0", "head_1"]);
  expectValues(outputs.head_0, coarse);
  expectValues(outputs.head_1, x);
});

test("new_coords has no sigmoid, and without a mask all anchors count", async () => {
  const style = { scale: 2, squash: (value) => value, grow: (value) => 4 * value ** 2 };
  const outputs = await run(x, "[yolo] anchors=1,2,3,1.5 num=2 classes=3 new_coords=1 scale_x_y=2");
  expectCandidates(outputs, (n) => decode(x, n, [A, B], style));
});

test.each([
  [
    "activation=linear",
    [expect.stringMatching(/layer 0 .* line 7: .*new_coords=1.*activation=logistic/)],
  ],
  ["activation=logistic", []],
  ["", []],
])(
  "new_coords after a convolution with %p warns if nothing squashes its input",
  async (key, expected) => {
    const warnings = [];
    const cfg = cfgOf([1, 1, 1], `[conv] filters=6 ${key} [yolo] classes=1 new_coords=1`);
    await loadDarknet(cfg, weightsOf(range(12)), {
      onWarning: (message) => warnings.push(message),
    });
    expect(warnings).toEqual(expected);
  },
);

test.each([
  ["softmax=1", (values) => values.map((value) => Math.exp(value) / sum(values.map(Math.exp)))],
  ["", (values) => values],
])("region with %p has anchors in cells", async (key, classify) => {
  const outputs = await run(
    x,
    `[max] size=1 stride=2 [region] anchors=1,2,3,1.5 num=2 classes=3 coords=4 ${key}`,
  );
  expectCandidates(outputs, (n) => decode(coarse, n, [A, B], { unit: [3, 2], classify }));
});

test("size replaces the cfg's, and anchors stay in pixels", async () => {
  const layers = `[yolo] ${ANCHORS} mask=0,1`;
  const model = await loadDarknet(cfgOf([16, 9, 9], `letter_box=1 ${layers}`), weightsOf([]), {
    size: [6, 4],
  });
  expect(model.inputs).toEqual([{ name: "input", type: "float32", dims: ["batch", 16, 4, 6] }]);
  expect(model.metadata).toMatchObject({ opsets: { "": 17 }, props: { letter_box: "1" } });
  expect(model.constants).toEqual(
    (await loadDarknet(cfgOf([16, 4, 6], layers), weightsOf([]))).constants,
  );
});

describe("suppression", () => {
  const area = ([left, top, right, bottom]) =>
    Math.max(0, right - left) * Math.max(0, bottom - top);
  const corners = (a, b, start, end) => a.map((side, at) => (at < 2 ? start : end)(side, b[at]));
  function iou(a, b) {
    const shared = area(corners(a, b, Math.max, Math.min));
    return shared / (area(a) + area(b) - shared);
  }
  function diou(a, b, exponent) {
    const [left, top, right, bottom] = corners(a, b, Math.min, Math.max);
    const distance = Math.hypot(a[0] + a[2] - b[0] - b[2], a[1] + a[3] - b[1] - b[3]) / 2;
    return iou(a, b) - ((distance / Math.hypot(right - left, bottom - top)) ** 2) ** exponent;
  }

  describe.each([
    ["default", iou],
    ["greedynms", (a, b) => diou(a, b, 0.6)],
    ["diounms", (a, b) => diou(a, b, 0.9)],
  ])("of nms_kind=%s", (kind, overlap) => {
    const layers = `[yolo] ${ANCHORS} mask=1,2 nms_kind=${kind} beta_nms=.9`;

    test.each([
      [true, 0.25, 0.45],
      [{ scoreThreshold: 0.4, iouThreshold: 0.1 }, 0.4, 0.1],
      [{ scoreThreshold: 1 }, 1, 0.45],
    ])("with %j keeps the best of each class and image", async (nms, leastScore, mostOverlap) => {
      const candidates = range(BATCH).flatMap((n) =>
        decode(x, n, [B, C]).flatMap(({ box, scores }) =>
          scores.map((score, label) => ({ n, box, score, label })),
        ),
      );
      const kept = [];
      for (const next of candidates
        .filter(({ score }) => score > leastScore)
        .sort((a, b) => b.score - a.score)) {
        const hides = ({ n, label, box }) =>
          n === next.n && label === next.label && overlap(box, next.box) > mostOverlap;
        if (!kept.some(hides)) kept.push(next);
      }
      const outputs = await run(x, layers, [], { nms });
      expectValues(outputs.boxes, { dims: [kept.length, 4], data: kept.flatMap(({ box }) => box) });
      for (const [name, field] of Object.entries({
        scores: "score",
        classes: "label",
        batch_indices: "n",
      })) {
        expectValues(outputs[name], {
          dims: [kept.length],
          data: kept.map((detection) => detection[field]),
        });
      }
    });
  });
});
