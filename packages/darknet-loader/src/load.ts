import type { Model, ModelSource } from "@sardonyx/onnx-loader";
import { loadModelProto, type ModelProto, makeModel, readFiles } from "@sardonyx/onnx-loader/proto";
import { buildGraph } from "./build.ts";
import { linesOf, parseCfg } from "./cfg.ts";
import { inputOf, planNetwork, warnOfUnknownKeys } from "./network.ts";
import { type DarknetOptions, readOptions } from "./options.ts";
import { splitWeights } from "./weights.ts";

const OPSET = 17;
const IR_VERSION = 8;

/**
 * Converts a Darknet network to ONNX, for `encodeModelProto` to save. Each file is what `loadModel`
 * takes: bytes, a Blob, a Response, a path or a URL. A string of several lines is the cfg's own
 * text.
 */
export async function darknetToOnnx(
  cfg: ModelSource,
  weights: ModelSource,
  options: DarknetOptions = {},
): Promise<ModelProto> {
  const settings = readOptions(options);
  const sources = {
    "the cfg": typeof cfg === "string" && /[\r\n]/.test(cfg) ? new TextEncoder().encode(cfg) : cfg,
    "the weights": weights,
    ...(options.tree !== undefined && { "the tree": options.tree }),
  };
  const [cfgBytes, weightBytes, treeBytes] = await readFiles(sources, options);

  const { net, layers } = parseCfg(cfgBytes, settings.warn);
  const network = planNetwork(inputOf(net, settings.size), layers);
  // This comes first, since a misspelt key often explains why the weights do not fit.
  warnOfUnknownKeys(network);
  const files = {
    weights: splitWeights(network, weightBytes),
    treeLines: treeBytes && linesOf(treeBytes),
  };
  return makeModel(buildGraph(network, files, settings), {
    irVersion: IR_VERSION,
    opsets: { "": OPSET },
    producer: "sardonyx darknet-loader",
    props: { letter_box: net.flag("letter_box") ? "1" : "0" },
  });
}

/**
 * Loads a Darknet network for `InferenceSession.create`. It takes what `darknetToOnnx` takes.
 * Weights may be views of the bytes that are given, so leave those unchanged afterwards.
 */
export async function loadDarknet(
  cfg: ModelSource,
  weights: ModelSource,
  options?: DarknetOptions,
): Promise<Model> {
  return loadModelProto(await darknetToOnnx(cfg, weights, options));
}
