import { basename, dirname, join } from "node:path";
import process from "node:process";
import { printable, quote } from "@sardonyx/core/plugin";
import { type DarknetOptions, darknetToOnnx } from "@sardonyx/darknet-loader";
import {
  CONVERSION_NAMES,
  type ConversionName,
  type ConversionReport,
  convertTypes,
} from "@sardonyx/onnx-loader/convert";
import {
  encodeModelProto,
  encodeWithExternalData,
  fitsOneFile,
  type ModelProto,
  readModelProto,
} from "@sardonyx/onnx-loader/proto";
import { invalid } from "../../invalid.ts";
import { type Arguments, type Flags, parseWholeNumber, UsageError } from "../arguments.ts";
import type { Command } from "../command.ts";
import { withLoadOptions } from "../downloads.ts";
import { isSameFile, type NewFile, replaceFiles } from "../files.ts";
import { formatBytes, listNames, plural, section, table } from "../format.ts";

const DARKNET_FLAGS: Flags = {
  size: {
    value: "WxH",
    help: "Darknet: the input's size in place of the cfg's; one number for a square",
  },
  "raw-heads": { help: "Darknet: output the layers that feed the heads, and decode nothing" },
  nms: { help: "Darknet: output only the detections that survive suppression" },
  "score-threshold": { value: "X", help: "With --nms: keep scores above this (default 0.25)" },
  "iou-threshold": { value: "X", help: "With --nms: suppress overlaps above this (default 0.45)" },
  tree: { value: "FILE", help: "Darknet: the tree of classes that a [softmax] names" },
};

const MOST_LISTED_NAMES = 8;

interface Source {
  readonly proto: ModelProto;
  readonly warnings: readonly string[];
  readonly hasExternalData: boolean;
  /** The files besides the model that it was read from. */
  readonly companions: readonly string[];
}

function readThreshold(args: Arguments, flag: string): number | undefined {
  const value = args.amount(flag);
  if (value === undefined) return undefined;
  if (!args.has("nms")) throw new UsageError(`--${flag} needs --nms.`);
  if (value > 1) throw new UsageError(`--${flag} takes a number from 0 to 1, not ${value}.`);
  return value;
}

function readDarknetOptions(args: Arguments): DarknetOptions {
  if (args.has("nms") && args.has("raw-heads")) {
    throw new UsageError("--nms and --raw-heads exclude each other.");
  }
  const sides = args.text("size")?.split(/[x,]/i);
  if (sides && sides.length > 2) {
    throw new UsageError("--size takes WIDTHxHEIGHT, or one number for a square.");
  }
  const [width, height = width] =
    sides?.map((side) => parseWholeNumber(side.trim(), "size", 1)) ?? [];
  const nms = {
    scoreThreshold: readThreshold(args, "score-threshold"),
    iouThreshold: readThreshold(args, "iou-threshold"),
  };
  return {
    size: sides && [width, height],
    rawHeads: args.has("raw-heads"),
    nms: args.has("nms") && nms,
    tree: args.text("tree"),
  };
}

async function readDarknet(args: Arguments): Promise<Source> {
  const [cfg, weights] = args.operands;
  const warnings: string[] = [];
  const onWarning = (message: string) => {
    warnings.push(message);
    process.stderr.write(`sardonyx: warning: ${printable(message)}\n`);
  };
  const proto = await withLoadOptions(args.operands, args, (options) =>
    darknetToOnnx(cfg, weights, { ...options, ...readDarknetOptions(args), onWarning }),
  );
  return {
    proto,
    warnings,
    hasExternalData: false,
    companions: [cfg, weights, ...args.all("tree")],
  };
}

async function readOnnx(args: Arguments): Promise<Source> {
  const [path] = args.operands;
  if (/\.(cfg|weights)$/i.test(path)) {
    throw new UsageError("A Darknet network needs both files: MODEL.cfg MODEL.weights.");
  }
  const misplaced = Object.keys(DARKNET_FLAGS).find((flag) => args.has(flag));
  if (misplaced) throw new UsageError(`--${misplaced} is only for Darknet networks.`);
  const { proto, externalFiles } = await withLoadOptions([path], args, (options) =>
    readModelProto(path, options),
  );
  const companions = externalFiles.map((location) => join(dirname(path), location));
  return { proto, warnings: [], hasExternalData: externalFiles.length > 0, companions };
}

function readConversions(args: Arguments): ConversionName[] {
  if (args.has("float16-to-float32") && args.has("float32-to-float16")) {
    throw new UsageError("--float16-to-float32 and --float32-to-float16 exclude each other.");
  }
  if (args.has("clamp") && !args.has("float32-to-float16")) {
    throw new UsageError("--clamp needs --float32-to-float16.");
  }
  return CONVERSION_NAMES.filter((name) => args.has(name));
}

/** The model comes last, so that it never refers to data that is not there yet. */
function encode(proto: ModelProto, path: string, wantsExternalData: boolean): NewFile[] {
  if (!wantsExternalData && fitsOneFile(proto)) {
    return [{ path, pieces: [encodeModelProto(proto)] }];
  }
  const { model, data } = encodeWithExternalData(proto, `${basename(path)}.data`);
  return [
    ...(data.length > 0 ? [{ path: `${path}.data`, pieces: data }] : []),
    { path, pieces: [model] },
  ];
}

/** An ONNX model may be replaced, with its data. Otherwise what was read must stay. */
async function checkSparesSource(
  files: readonly NewFile[],
  { companions }: Source,
  args: Arguments,
): Promise<void> {
  if (
    args.operands.length === 1 &&
    (await isSameFile(args.operands[0], args.text("output") as string))
  ) {
    return;
  }
  for (const { path } of files) {
    for (const companion of companions) {
      if (!(await isSameFile(path, companion))) continue;
      throw invalid(
        `Writing ${quote(path)} would destroy a file of the model that is converted. Choose another -o.`,
      );
    }
  }
}

function someNames(names: readonly string[]): string {
  const others = names.length - MOST_LISTED_NAMES;
  return listNames(names.slice(0, MOST_LISTED_NAMES)) + (others > 0 ? ` and ${others} more` : "");
}

function printReport(report: ConversionReport): string[] {
  const [source, target] = report.conversion.split("-to-");
  const kept = Object.entries(report.kept).map(([operator, count]) => `${operator} (${count})`);
  const rows: [label: string, count: number, text?: string][] = [
    ["Inputs", report.inputs.length, someNames(report.inputs)],
    ["Outputs", report.outputs.length, someNames(report.outputs)],
    ["Constants", report.constants],
    [`Nodes that now name ${target}`, report.retypedNodes],
    ["Casts inserted", report.insertedCasts],
    [`Still use ${source}`, kept.length, kept.join(", ")],
    ["Clamped", report.clamped.length, someNames(report.clamped)],
    ["Tiny values became 0 in", report.zeroed.length, someNames(report.zeroed)],
    ["Functions inlined", report.inlinedFunctions],
  ];
  const lines = table(
    rows
      .filter(([, count]) => count > 0)
      .map(([label, count, text]) => [label, text ?? `${count}`]),
  );
  return section(
    `${source} to ${target}`,
    lines.length > 0 ? lines : ["  Nothing needed to change."],
  );
}

export const convert: Command = {
  name: "convert",
  summary: "Convert a Darknet network to ONNX, or the types of an ONNX model",
  operands: "(MODEL.cfg MODEL.weights | MODEL.onnx) -o OUT.onnx",
  details: ["Nothing is replaced unless the whole conversion succeeds."],
  flags: {
    output: { value: "FILE", short: "o", help: "Where to write the model" },
    "int64-to-int32": { help: "Use int32 wherever ONNX allows, with Casts where it demands int64" },
    "float16-to-float32": { help: "Widen float16 to float32" },
    "float32-to-float16": { help: "Round float32 to float16" },
    clamp: {
      help: "With --float32-to-float16: make larger constants ±65504 instead of refusing them",
    },
    "external-data": {
      help: "Put the weights in OUT.onnx.data, as for models that have it or exceed 2 GB",
    },
    ...DARKNET_FLAGS,
  },

  async execute(args) {
    const path = args.text("output");
    if (!path) throw new UsageError("Say where to write the model: -o OUT.onnx.");
    if (args.operands.length > 2) {
      throw new UsageError(`Expected: sardonyx convert ${convert.operands}`);
    }
    const conversions = readConversions(args);
    const source = await (args.operands.length === 2 ? readDarknet(args) : readOnnx(args));

    let { proto } = source;
    const reports: ConversionReport[] = [];
    for (const name of conversions) {
      const result = convertTypes(proto, name, { clamp: args.has("clamp") });
      proto = result.proto;
      reports.push(result.report);
    }
    const files = encode(proto, path, args.has("external-data") || source.hasExternalData);
    await checkSparesSource(files, source, args);
    await replaceFiles(files);

    const written = files.map(({ path, pieces }) => ({
      path,
      bytes: pieces.reduce((sum, { length }) => sum + length, 0),
    }));
    const outputs = proto.graph.output.map(({ name }) => name ?? "");
    return {
      json: { written, outputs, conversions: reports, warnings: source.warnings },
      lines: [
        ...written.map(({ path, bytes }) => `Wrote ${quote(path)} (${formatBytes(bytes)}).`),
        `It has ${plural(proto.graph.node.length, "node")}, and outputs ${someNames(outputs)}.`,
        ...reports.flatMap(printReport),
      ],
    };
  },
};
