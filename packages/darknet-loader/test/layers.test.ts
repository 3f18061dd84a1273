// Each expected value comes from index arithmetic on single pixels, which shares nothing with the
// loader's graphs.
import { describe, expect, test } from "bun:test";
import {
  BATCH,
  expectValues,
  images,
  noise,
  noisyImages,
  range,
  run,
  sigmoid,
  sum,
} from "./support.ts";

const x = noisyImages([4, 6, 8]);
const leaky = (value) => (value > 0 ? value : 0.1 * value);
const taps = (size) => range(size).flatMap((row) => range(size).map((column) => [row, column]));
const mapped = (input, change) =>
  images(input.dims.slice(1), (...place) => change(input.at(...place), ...place));

async function expectLayers(layers, expected, weights = [], options = {}) {
  expectValues((await run(x, layers, weights, options)).output, expected);
}

function convolve(
  input,
  weights,
  { filters, size, padding = 0, strides = [1, 1], groups = 1, dilation = 1 },
) {
  const depth = input.dims[1] / groups;
  const area = input.dims
    .slice(2)
    .map((side, axis) => Math.floor((side + 2 * padding - size) / strides[axis]) + 1);
  return images([filters, ...area], (n, filter, row, column) => {
    const terms = range(depth).flatMap((c) =>
      taps(size).map(([i, j]) => {
        const channel = Math.floor(filter / (filters / groups)) * depth + c;
        const place = [
          row * strides[0] + (i - padding) * dilation,
          column * strides[1] + (j - padding) * dilation,
        ];
        return (
          (input.at(n, channel, ...place) ?? 0) *
          weights[((filter * depth + c) * size + i) * size + j]
        );
      }),
    );
    return sum(terms);
  });
}

function blur(input, kernel, padding) {
  const filters = input.dims[1];
  const geometry = {
    filters,
    size: Math.sqrt(kernel.length),
    padding,
    strides: [2, 2],
    groups: filters,
  };
  return convolve(
    input,
    range(filters).flatMap(() => kernel),
    geometry,
  );
}

const BLUR = [1, 2, 1, 2, 4, 2, 1, 2, 1].map((tap) => tap / 16);
const [biases, scales, means] = [1, 2, 3].map((seed) => noise(4, seed));
const variances = [0.5, 1e-3, 2, 0.1];
const normalise = (value, c) =>
  (scales[c] * (value - means[c])) / Math.sqrt(variances[c] + 1e-5) + biases[c];

describe("convolutional", () => {
  test.each([
    ["size=3", { size: 3 }],
    ["size=3 pad=1 stride=2", { size: 3, padding: 1, strides: [2, 2] }],
    ["size=5 pad=7 padding=1", { size: 5, padding: 2 }],
    ["size=5 pad=0 padding=1", { size: 5, padding: 1 }],
    ["size=1 pad=1 dilation=3", { size: 1 }],
    ["size=1 padding=2", { size: 1, padding: 2 }],
    ["size=2 pad=1", { size: 2, padding: 1 }],
    ["size=3 stride=2 stride_x=3", { size: 3, strides: [2, 3] }],
    ["size=3 stride_y=2", { size: 3, strides: [2, 1] }],
    ["size=3 groups=2", { size: 3, groups: 2 }],
    ["size=3 groups=4", { size: 3, groups: 4 }],
    ["size=3 pad=1 dilation=2", { size: 3, padding: 1, dilation: 2 }],
    ["size=3 dilation=2 stride=2", { size: 3, dilation: 2, strides: [2, 2] }],
    ["size=3 padding=2 dilation=3", { size: 3, padding: 2, dilation: 3 }],
    ["size=2 pad=1 dilation=2 stride_x=2", { size: 2, padding: 1, dilation: 2, strides: [1, 2] }],
  ])("%s", async (keys, geometry) => {
    const weights = noise((8 * 4 * geometry.size ** 2) / (geometry.groups ?? 1));
    const shifts = noise(8, 1);
    const expected = mapped(
      convolve(x, weights, { filters: 8, ...geometry }),
      (value, _, c) => value + shifts[c],
    );
    await expectLayers(`[convolutional] filters=8 activation=linear ${keys}`, expected, [
      ...shifts,
      ...weights,
    ]);
  });

  const weights = noise(16);
  const product = convolve(x, weights, { filters: 4, size: 1 });
  const stored = [...biases, ...scales, ...means, ...variances, ...weights];
  const plain = mapped(product, (value, _, c) => leaky(value + biases[c]));
  const CONV = "[conv] filters=4 activation=leaky";

  test("has one filter of size 1 and a logistic by default", async () => {
    const expected = mapped(convolve(x, weights, { filters: 1, size: 1 }), (value) =>
      sigmoid(value + 0.5),
    );
    await expectLayers("[conv]", expected, [0.5, ...weights.slice(0, 4)]);
  });

  test.each(["batch_normalize=1", "cbn=1"])("%s", async (key) => {
    await expectLayers(
      `${CONV} ${key}`,
      mapped(product, (value, _, c) => leaky(normalise(value, c))),
      stored,
    );
  });

  test("dontloadscales has no statistics in the file, and warns", async () => {
    const warnings = [];
    const small = weights.map((weight) => weight * Math.sqrt(1e-5));
    const options = { onWarning: (message) => warnings.push(message) };
    await expectLayers(
      `${CONV} batch_normalize=1 dontloadscales=1`,
      plain,
      [...biases, ...small],
      options,
    );
    expect(warnings).toEqual([expect.stringContaining("dontloadscales")]);
  });

  test("flipped weights are transposed", async () => {
    const kernel = noise(2 * 36);
    const flipped = range(36).flatMap((tap) => [kernel[tap], kernel[36 + tap]]);
    const expected = convolve(x, kernel, { filters: 2, size: 3 });
    await expectLayers("[conv] filters=2 size=3 flipped=1 activation=linear", expected, [
      0,
      0,
      ...flipped,
    ]);
  });

  test.each([-1, 0])("share_index=%d takes no bytes", async (index) => {
    const expected = mapped(convolve(plain, weights, { filters: 4, size: 1 }), (value, _, c) =>
      leaky(value + biases[c]),
    );
    await expectLayers(`${CONV} ${CONV} share_index=${index}`, expected, [...biases, ...weights]);
  });

  test("dontload takes no bytes", async () => {
    await expectLayers(`${CONV} ${CONV} dontload=1 [route] layers=0`, plain, [
      ...biases,
      ...weights,
    ]);
  });

  test("antialiasing blurs after the activation", async () => {
    const values = [...biases, ...weights];
    await expectLayers(`${CONV} stride=2 antialiasing=1`, blur(plain, BLUR, 1), values);
    await expectLayers(
      `${CONV} stride=2 antialiasing=2`,
      blur(plain, [0.25, 0.25, 0.25, 0.25], 0),
      values,
    );
  });

  test.each([[[0, 1, 0, 0]], [[0, 2, 0, 0, 0]], [[1, 0, 0, 0, 0]]])(
    "after the header %p",
    async (header) => {
      await expectLayers(CONV, plain, [...biases, ...weights], { header });
    },
  );
});

describe("connected", () => {
  const weights = noise(4 * 192).map((weight) => weight / 8);
  const outputs = (finish) => {
    const dot = (n, c) => sum(range(192).map((at) => weights[c * 192 + at] * x.data[n * 192 + at]));
    return {
      dims: [BATCH, 4],
      data: range(BATCH).flatMap((n) => range(4).map((c) => finish(dot(n, c), c))),
    };
  };
  const plain = outputs((value, c) => sigmoid(value + biases[c]));

  test("has a logistic by default", () =>
    expectLayers("[connected] output=4", plain, [...biases, ...weights]));

  test("has its statistics after its weights", async () => {
    const stored = [...biases, ...weights, ...scales, ...means, ...variances];
    await expectLayers(
      "[conn] output=4 batch_normalize=1 activation=linear",
      outputs(normalise),
      stored,
    );
  });

  test("is transposed in files with a version above 1000", async () => {
    const transposed = range(192).flatMap((at) => range(4).map((c) => weights[c * 192 + at]));
    await expectLayers("[conn] output=4", plain, [...biases, ...transposed], {
      header: [0, 1001, 0, 0, 0],
    });
  });
});

describe("pools", () => {
  const largest = (values) => Math.max(...values);
  const mean = (values) => sum(values) / values.length;
  function pool(reduce, size, padding, strides) {
    const area = [6, 8].map(
      (side, axis) => Math.floor((side + padding - size) / strides[axis]) + 1,
    );
    return images([4, ...area], (n, c, row, column) => {
      const [top, left] = [row * strides[0] - (padding >> 1), column * strides[1] - (padding >> 1)];
      return reduce(taps(size).flatMap(([i, j]) => x.at(n, c, top + i, left + j) ?? []));
    });
  }

  test.each([
    ["", 1, 0, [1, 1]],
    ["stride=2", 2, 1, [2, 2]],
    ["size=2", 2, 1, [1, 1]],
    ["size=3 stride=2", 3, 2, [2, 2]],
    ["size=3 stride=2 padding=0", 3, 0, [2, 2]],
    ["size=4 padding=1 stride_x=3 stride_y=2", 4, 1, [2, 3]],
    ["size=13", 13, 12, [1, 1]],
  ])("with %p", async (keys, ...geometry) => {
    await expectLayers(`[maxpool] ${keys}`, pool(largest, ...geometry));
    await expectLayers(`[local_avgpool] ${keys}`, pool(mean, ...geometry));
  });

  test("antialiasing", () =>
    expectLayers("[max] stride=2 antialiasing=1", blur(pool(largest, 2, 1, [1, 1]), BLUR, 1)));

  test.each([1, 2, 3])("maxpool_depth to %d channels", async (count) => {
    const expected = images([count, 6, 8], (n, c, ...place) =>
      largest(range(4).flatMap((round) => x.at(n, c + round * count, ...place) ?? [])),
    );
    await expectLayers(`[maxpool] maxpool_depth=1 out_channels=${count} size=1 stride=1`, expected);
  });

  test("avgpool is global", async () => {
    await expectLayers(
      "[avg]",
      images([4, 1, 1], (n, c) => mean(x.data.slice((n * 4 + c) * 48, (n * 4 + c + 1) * 48))),
    );
  });
});

describe("joins", () => {
  // Layer 0 is x, layer 1 is its last two channels, and layer 2 is tanh(x).
  const START =
    "[dropout] probability=.5 [route] layers=0 groups=2 group_id=1 [route] layers=0 [activation] activation=tanh";
  const half = images([2, 6, 8], (n, c, ...place) => x.at(n, c + 2, ...place));
  const tanh = mapped(x, Math.tanh);

  test("route cuts each of its sources", async () => {
    const expected = images([3, 6, 8], (n, c, ...place) =>
      c < 2 ? tanh.at(n, c + 2, ...place) : x.at(n, 3, ...place),
    );
    await expectLayers(`${START} [route] layers=-1,1 groups=2 group_id=1`, expected);
  });

  test("shortcut adds the leading channels of every source", async () => {
    const wide = mapped(tanh, (value, ...place) =>
      leaky(value + x.at(...place) + (half.at(...place) ?? 0)),
    );
    await expectLayers(`${START} [shortcut] from=0,-3 activation=leaky`, wide);
    const narrow = mapped(half, (value, ...place) => value + tanh.at(...place));
    await expectLayers(`${START} [route] layers=1 [shortcut] from=3`, narrow);
  });

  describe("shortcut from a larger layer", () => {
    const ORIGINAL = { header: [0, 2, 0, 0, 0] };
    const corner = (n, c, row, column) => x.at(n, c, 2 * row, 2 * column);
    const HALVED = "[max] size=1 stride=2 [activation] activation=tanh";

    test("takes every second pixel of the channels that both have", async () => {
      const wide = images([4, 3, 4], (n, c, ...place) => {
        return leaky(Math.tanh(corner(n, c, ...place)) + (corner(n, c + 2, ...place) ?? 0));
      });
      await expectLayers(
        `${START} [route] layers=0 ${HALVED} [shortcut] from=1 activation=leaky`,
        wide,
        [],
        ORIGINAL,
      );
      const narrow = images(
        [2, 3, 4],
        (n, c, ...place) => Math.tanh(corner(n, c + 2, ...place)) + corner(n, c, ...place),
      );
      await expectLayers(
        `${START} [route] layers=1 ${HALVED} [shortcut] from=0`,
        narrow,
        [],
        ORIGINAL,
      );
    });

    test("warns if AlexeyAB's Darknet saved the weights", async () => {
      const warnings = [];
      await run(x, `[empty] ${HALVED} [shortcut] from=0`, [], {
        onWarning: (message) => warnings.push(message),
      });
      expect(warnings).toEqual([expect.stringMatching(/layer 3 \[shortcut\].*original Darknet/)]);
    });
  });

  const shares = (values) => values.map((value) => value / (sum(values) + 1e-4));
  describe.each([
    ["none", (weights) => weights],
    ["relu", (weights) => shares(weights.map((weight) => Math.max(weight, 0)))],
    [
      "softmax",
      (weights) => shares(weights.map((weight) => Math.exp(weight - Math.max(...weights)))),
    ],
  ])("with weights_normalization=%s", (name, normalised) => {
    test.each([
      ["per_feature", 1],
      ["per_channel", 4],
    ])("%s", async (type, count) => {
      const weights = noise(3 * count, 4);
      const expected = mapped(tanh, (value, ...place) => {
        const [a, b, c] = normalised(
          range(3).map((source) => weights[source * count + (place[1] % count)]),
        );
        return a * value + b * (half.at(...place) ?? 0) + c * x.at(...place);
      });
      await expectLayers(
        `${START} [shortcut] from=1,0 weights_type=${type} weights_normalization=${name}`,
        expected,
        weights,
      );
    });
  });

  test("sam", async () => {
    await expectLayers(
      `${START} [sam] from=0 activation=logistic`,
      mapped(x, (value) => sigmoid(value * Math.tanh(value))),
    );
  });

  test("scale_channels", async () => {
    const byChannel = mapped(x, (value, n, c) => leaky(value * x.at(n, c, 0, 0)));
    await expectLayers(
      "[empty] [maxpool] size=1 stride=9 [scale_channels] from=0 activation=leaky",
      byChannel,
    );
    const byPixel = mapped(x, (value, n, _, ...place) => value * x.at(n, 0, ...place));
    await expectLayers(
      "[silence] [route] layers=0 groups=4 [scale_channels] from=-2 scale_wh=1",
      byPixel,
    );
  });
});

describe("resampling", () => {
  test("upsample", async () => {
    await expectLayers(
      "[upsample]",
      images([4, 12, 16], (n, c, row, column) => x.at(n, c, row >> 1, column >> 1)),
    );
    const tripled = images(
      [4, 18, 24],
      (n, c, ...place) => 0.5 * x.at(n, c, ...place.map((at) => Math.floor(at / 3))),
    );
    await expectLayers("[upsample] stride=3 scale=.5", tripled);
    const summed = images(
      [4, 3, 4],
      (n, c, row, column) =>
        3 * sum(taps(2).map(([i, j]) => x.at(n, c, 2 * row + i, 2 * column + j))),
    );
    await expectLayers("[upsample] stride=-2 scale=3", summed);
  });

  test("reorg3d", async () => {
    const deep = images([16, 3, 4], (n, c, row, column) =>
      x.at(n, c % 4, 2 * row + (c >> 3), 2 * column + ((c >> 2) & 1)),
    );
    await expectLayers("[reorg3d] stride=2", deep);
    await expectLayers("[reorg3d] stride=2 [reorg3d] stride=2 reverse=1", x);
  });

  test("reorg reads 4 x 6 x 8 values as 1 x 12 x 16", async () => {
    const { data } = images(
      [4, 6, 8],
      (n, c, row, column) => x.data[n * 192 + (2 * row + (c >> 1)) * 16 + 2 * column + (c & 1)],
    );
    await expectLayers("[reorg] stride=2", { dims: [BATCH, 16, 3, 4], data });
    const spread = images([1, 12, 16], (n, _, row, column) =>
      x.at(n, (row & 1) * 2 + (column & 1), row >> 1, column >> 1),
    );
    await expectLayers("[reorg] stride=2 reverse=1", spread);
  });

  test("crop", async () => {
    const centre = images([4, 3, 4], (n, c, row, column) => x.at(n, c, row + 1, column + 2));
    await expectLayers(
      "[crop] crop_height=3 crop_width=4 flip=1",
      mapped(centre, (value) => 2 * value - 1),
    );
    await expectLayers("[crop] crop_height=3 crop_width=4 noadjust=1", centre);
  });
});

describe("normalisation", () => {
  test("batchnorm", async () => {
    const expected = mapped(x, (value, _, c) => normalise(value, c));
    await expectLayers("[batchnorm]", expected, [...biases, ...scales, ...means, ...variances]);
  });

  test.each([3, 4])("lrn of size %d is a running sum", async (size) => {
    const expected = mapped(x, (value, n, channel, ...place) => {
      const square = (c) => (x.at(n, c, ...place) ?? 0) ** 2;
      const steps = range(channel).map(
        (c) => square(c + 1 + (size >> 1)) - square(c - ((size - 1) >> 1)),
      );
      return value * (2 + 0.3 * sum([...range(size >> 1).map(square), ...steps])) ** -0.6;
    });
    await expectLayers(`[lrn] size=${size} alpha=.3 beta=.6 kappa=2`, expected);
  });

  const softmax = (values) => values.map((value) => Math.exp(value) / sum(values.map(Math.exp)));

  test("softmax by groups, before a cost", async () => {
    const data = range(3 * BATCH).flatMap((run) =>
      softmax(x.data.slice(run * 64, (run + 1) * 64).map((value) => value / 0.25)),
    );
    const layers = "[softmax] groups=3 temperature=.25 [cost] type=sse";
    await expectLayers(layers, { dims: [BATCH, 192], data });
    await expectLayers(layers, { dims: x.dims, data }, [], { rawHeads: true });
  });

  test("softmax by a tree", async () => {
    const input = noisyImages([7, 1, 1]);
    const tree = new TextEncoder().encode("a -1\r\nb -1\r\nc 0\r\nd 0\r\ne 0\r\nf 1\r\ng 1\r\n");
    const bounds = [0, 2, 5, 7, 9, 12, 14];
    const data = range(6).flatMap((family) =>
      softmax(input.data.slice(bounds[family], bounds[family + 1])),
    );
    expectValues((await run(input, "[soft] tree=data/a.tree", [], { tree })).output, {
      dims: [BATCH, 7],
      data,
    });
  });
});

describe("activations", () => {
  const values = [
    -100, -21, -4.5, -4, -3.3, -2, -1.5, -0.7, 0, 0.4, 1, 1.6, 2.5, 3.2, 4.5, 7, 21, 100,
  ];
  const input = { dims: [1, 1, 1, values.length], data: values };

  test.each(
    Object.entries({
      linear: (x) => x,
      relu: (x) => Math.max(x, 0),
      relu6: (x) => Math.min(Math.max(x, 0), 6),
      logistic: sigmoid,
      tanh: Math.tanh,
      leaky,
      revleaky: leaky,
      relie: (x) => (x > 0 ? x : 0.01 * x),
      ramp: (x) => Math.max(x, 0) + 0.1 * x,
      elu: (x) => (x > 0 ? x : Math.expm1(x)),
      selu: (x) => 1.0507 * (x > 0 ? x : 1.6732 * Math.expm1(x)),
      gelu: (x) => 0.5 * x * (1 + Math.tanh(0.797885 * x + 0.035677 * x ** 3)),
      swish: (x) => x * sigmoid(x),
      mish: (x) => x * Math.tanh(Math.log1p(Math.exp(x))),
      hard_mish: (x) => (x > 0 ? x : x > -2 ? (x * x) / 2 + x : 0),
      loggy: (x) => 2 * sigmoid(x) - 1,
      hardtan: (x) => Math.min(Math.max(x, -1), 1),
      lhtan: (x) => (x < 0 ? 0.001 * x : x > 1 ? 1 + 0.001 * (x - 1) : x),
      plse: (x) => (x < -4 ? 0.01 * (x + 4) : x > 4 ? 1 + 0.01 * (x - 4) : 0.125 * x + 0.5),
      stair: (x) => Math.floor(x / 2) + (Math.floor(x) % 2 === 0 ? 0 : x - Math.floor(x)),
    }),
  )("%s", async (name, activate) => {
    const { output } = await run(input, `[conv] activation=${name}`, [0, 1]);
    expectValues(output, { dims: input.dims, data: values.map(activate) });
  });

  test.each(
    Object.entries({
      normalize_channels: (value) => Math.max(value, 0),
      normalize_channels_softmax: (value) => Math.exp(value),
      normalize_channels_softmax_maxval: (value, all) => Math.exp(value - Math.max(...all)),
    }),
  )("%s", async (name, weigh) => {
    const wide = noisyImages([3, 4, 4], 10);
    const expected = mapped(wide, (value, n, _, ...place) => {
      const all = range(3).map((c) => wide.at(n, c, ...place));
      return weigh(value, all) / (1e-4 + sum(all.map((other) => weigh(other, all))));
    });
    expectValues((await run(wide, `[activation] activation=${name}`)).output, expected);
  });
});
