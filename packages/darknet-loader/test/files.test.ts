import { describe, expect, test } from "bun:test";
import { darknetToOnnx, loadDarknet } from "@sardonyx/darknet-loader";
import { loadModel } from "@sardonyx/onnx-loader";
import { encodeModelProto } from "@sardonyx/onnx-loader/proto";
import { cfgOf, expectError, noise, weightsOf } from "./support.ts";

const detector = ({ classes = 2, groups = 4, filters = 8, normalised = 1 } = {}) =>
  cfgOf(
    [3, 8, 8],
    `[convolutional] filters=4 size=3 batch_normalize=${normalised} activation=leaky
     [convolutional] filters=${filters} size=3 groups=${groups} activation=mish
     [convolutional] filters=${(classes + 5) * 2} activation=linear
     [yolo] classes=${classes} num=2 anchors=1,2,3,4`,
  );
const CFG = detector();
// 4 * (4 + 27), 8 * (1 + 9) and 14 * (1 + 8) floats.
const WEIGHTS = weightsOf(noise(124 + 80 + 126).map(Math.abs));
const text = (value) => new TextEncoder().encode(value);

async function convert(cfg, weights = WEIGHTS) {
  const warnings = [];
  const proto = await darknetToOnnx(cfg, weights, {
    onWarning: (message) => warnings.push(message),
  });
  return { bytes: encodeModelProto(proto), warnings };
}

describe("a cfg gives the same model with", () => {
  test.each(
    Object.entries({
      CRLF: CFG.replaceAll("\n", "\r\n"),
      CR: CFG.replaceAll("\n", "\r"),
      "a byte-order mark": text(`\ufeff${CFG}`),
      blanks: CFG.replace(/[=,\n[\]]/g, " $&\t\u00a0"),
      comments: `; about\n${CFG.replaceAll("\n", " # 1, or x=2\n#[route]\n\n")} ; the end`,
      "a comment in Latin-1": new Uint8Array([0x23, 0xe9, 0x0a, ...text(CFG)]),
      "training keys": `${CFG.replace("[net]", "[network]\nbatch=64\nmosaic=1").replace("=mish", "=mish\nstopbackward=1")}\njitter=.3`,
      "a repeated key": CFG.replace("groups=4", "groups=4\ngroups=2"),
      "text after numbers": `${CFG.replace("size=3", "size=3.0px")},`,
      "a Blob": new Blob([CFG]),
    }),
  )("%s", async (_, cfg) => {
    expect(await convert(cfg)).toEqual({ bytes: (await convert(CFG)).bytes, warnings: [] });
  });
});

test("weights may be unaligned, and stay unchanged", async () => {
  const unaligned = new Uint8Array([0, ...WEIGHTS]).subarray(1);
  const aligned = WEIGHTS.slice();
  expect(await convert(CFG, unaligned)).toEqual(await convert(CFG, aligned));
  expect(aligned).toEqual(unaligned);
});

test("the saved model is the loaded one", async () => {
  expect(await loadModel((await convert(CFG)).bytes)).toEqual(await loadDarknet(CFG, WEIGHTS));
});

test("an unknown activation is relu, and an unknown key has no effect: both warn", async () => {
  const { bytes, warnings } = await convert(CFG.replace("=mish", "=silu\nstrde=2"));
  expect(bytes).toEqual((await convert(CFG.replace("=mish", "=relu"))).bytes);
  expect(warnings).toEqual([
    expect.stringMatching(/line 14: .*"silu"/),
    expect.stringMatching(/line 15: .*"strde"/),
  ]);
});

describe("weights that do not fit", () => {
  test("come after each warning, which is given once", async () => {
    const warnings = [];
    const cfg = detector({ groups: 1 }).replace("=leaky", "=silu\ngrops=1");
    const loading = loadDarknet(cfg, WEIGHTS, { onWarning: (message) => warnings.push(message) });
    await expectError(loading, "INVALID_MODEL", "groups=4");
    expect(warnings).toEqual([
      expect.stringContaining('"silu"'),
      expect.stringContaining('"grops"'),
    ]);
  });

  test.each([
    [{ classes: 80 }, "the cfg needs 6,956 bytes, but the weights file has 1,340 bytes"],
    [
      { classes: 80 },
      "run out in layer 2 [convolutional] at cfg line 15, which needs 6,120 bytes and gets 504 bytes",
    ],
    [{ classes: 80 }, "classes=2 (not 80) in each head, and filters=14"],
    [{ classes: 1 }, "72 bytes are left over after layer 2"],
    [{ classes: 1 }, "classes=2 (not 1)"],
    [{ groups: 1 }, "groups=4 in layer 1 [convolutional] at cfg line 13"],
    [{ filters: 12 }, "filters=8 in layer 1"],
    [{ normalised: 0 }, "batch_normalize=1 in layer 0"],
  ])("a cfg with %j: %s", (change, message) =>
    expectError(convert(detector(change)), "INVALID_MODEL", message),
  );

  test.each([
    [WEIGHTS.subarray(0, 601), "run out in layer 1"],
    [WEIGHTS.subarray(0, 601), "truncated"],
    [WEIGHTS.subarray(0, 7), "run out in the header"],
    [new Uint8Array(0), "empty"],
    [text("version https://git-lfs.github.com/spec/v1\n"), "Git LFS"],
    [text("<!DOCTYPE html>"), "HTML"],
  ])("file %#", (weights, message) => expectError(convert(CFG, weights), "INVALID_MODEL", message));
});

describe("a cfg is refused", () => {
  const load = (layers, options?) => loadDarknet(cfgOf([6, 4, 4], layers), weightsOf([]), options);

  test.each([
    ["[lstm]", "layer 0 [lstm] at cfg line 5"],
    ["[constructor]", "not supported"],
    ["[conv] xnor=1", "line 6: xnor=1"],
    ["[conv] binary=1", "binary=1"],
    ["[conv] coordconv=1", "coordconv=1"],
    ["[conv] dontload=1", "untrained"],
    ["[empty] [shortcut] from=0 alpha=.5", "alpha=0.5"],
    ["[softmax] spatial=1", "spatial=1"],
    ["[maxpool] size=2 padding=4", "no pixel"],
    ["[region] classes=1 tree=9k.tree", "tree"],
    ["[yolo] classes=1 [yolo] classes=1", "a later layer reads"],
  ])("as unsupported: %s", (layers, message) =>
    expectError(load(layers), "UNSUPPORTED_MODEL", message),
  );

  test.each([
    ["", "no layers"],
    ["[conv] filters", "Line 6"],
    ["[conv] filters=many", 'must be a number, not "many"'],
    ["[conv] stride=0", "stride=0 is out of range"],
    ["[conv] filters=4 groups=4", "groups=4 must divide"],
    ["[conv] size=5", "does not fit"],
    ["[conv] filters=2000000000 size=3", "the cfg needs 440,000,000,020 bytes"],
    ["[conv] [conv] share_index=0", "shares the weights of layer 0"],
    ["[empty] [route]", '"layers" is missing'],
    ["[empty] [route] layers=-2", "not an earlier layer"],
    ["[empty] [route] layers=1", "not an earlier layer"],
    ["[empty] [route] layers=0 groups=2 group_id=2", "group_id=2"],
    ["[empty] [upsample] [route] layers=0,1", "layer 0 is 4 x 4 x 6 and layer 1 is 8 x 8 x 6"],
    ["[empty] [upsample] [shortcut] from=0", "must match"],
    ["[empty] [max] size=2 padding=0 [shortcut] from=0", "must match"],
    ["[empty] [max] stride_x=2 [shortcut] from=0", "must match"],
    ["[empty] [max] stride=2 [shortcut] from=0,1", "must match"],
    ["[empty] [max] stride=2 [shortcut] from=0 weights_type=per_feature", "must match"],
    ["[empty] [shortcut] from=0 weights_type=all", "weights_type must be one of"],
    ["[empty] [scale_channels] from=0", "must be 1 x 1 x 6"],
    ["[reorg3d] stride=3", "does not divide"],
    ["[yolo] classes=3", "Set filters=8 in the convolution before it, or classes=1 here"],
    ["[yolo] classes=1 mask=1", "anchor 1, but num=1"],
    ["[yolo] classes=1 anchors=4", "needs 2 numbers"],
    ["[softmax] tree=a.tree", 'needs the file "a.tree"'],
  ])("as invalid: %s", (layers, message) => expectError(load(layers), "INVALID_MODEL", message));

  test.each([
    [WEIGHTS, "give the cfg before the weights"],
    [text("\n<html>"), "HTML"],
    [
      text("[net]\nchannels=3\nwidth=100000\nheight=100000\n[conv]"),
      "100000 x 100000 x 3 is too large",
    ],
    [text("classes=80\n"), "must begin with [net]"],
    [text("[net]\nchannels=3\n[conv]"), '"height" is missing'],
  ])("as no cfg: file %#", (cfg, message) => expectError(convert(cfg), "INVALID_MODEL", message));

  test.each([
    [{ size: 0 }, '"size"'],
    [{ size: [1, 2, 3] }, '"size"'],
    [{ nms: { iouThreshold: 2 } }, '"iouThreshold"'],
    [{ nms: true, rawHeads: true }, "exclude each other"],
    [{ nms: true }, "no [yolo]"],
  ])("with the options %j", (options, message) =>
    expectError(load("[empty]", options), "INVALID_ARGUMENT", message),
  );
});
