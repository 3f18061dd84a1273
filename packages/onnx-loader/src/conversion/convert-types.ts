import { quote } from "@sardonyx/core/plugin";
import { badArgument, invalid, unsupported } from "../errors.ts";
import { FreshNames } from "../graph/draft.ts";
import { opsetsOf } from "../graph/scope.ts";
import type { DecodedModel } from "../proto/decode.ts";
import { namesOf, partsOf } from "../proto/walk.ts";
import { clone } from "../writing/clone.ts";
import { makeOpsetImport } from "../writing/make.ts";
import type { Context, ConversionReport } from "./context.ts";
import { CONVERSION_NAMES, type ConversionName, conversionOf } from "./conversions.ts";
import { GraphRewriter } from "./graph-rewriter.ts";
import { inlineFunctions } from "./inline-functions.ts";
import { findPreciseNodes } from "./precise-nodes.ts";
import { findSliceBounds } from "./slice-bounds.ts";
import { valueTypeOf } from "./value-types.ts";

export interface ConversionOptions {
  /** For float32-to-float16: constants beyond ±65504 become that, and are not refused. */
  readonly clamp?: boolean;
}

/** For the Casts in a model that imports only other domains. */
const CAST_OPSET = 9;

function contextOf(
  model: DecodedModel,
  name: ConversionName,
  { clamp = false }: ConversionOptions,
): Context {
  const conversion = conversionOf(name);
  const report: ConversionReport = {
    conversion: name,
    inputs: [],
    outputs: [],
    constants: 0,
    retypedNodes: 0,
    insertedCasts: 0,
    kept: Object.create(null),
    clamped: [],
    zeroed: [],
    inlinedFunctions: model.functions.length,
  };
  // New nodes are named from the same stock as new values.
  const names = new FreshNames(
    new Set([...namesOf(model), ...partsOf(model).nodes.map((node) => node.name ?? "")]),
  );
  inlineFunctions(model, names);
  const isSliceBound = findSliceBounds(model);
  const rounds = conversion.target === "float16";
  return {
    conversion,
    opsets: opsetsOf(model.opsetImport),
    names,
    report,
    preciseNodes: rounds ? findPreciseNodes(model) : new Set(),
    mayClamp: (node, input = 0) =>
      rounds ? clamp : node !== undefined && isSliceBound(node, input),
  };
}

/**
 * Returns a copy of the model in which one element type has become another, at the same opset.
 * Operators that need the old type get it through Casts. The model must hold its weights, as one
 * from `readModelProto` does.
 */
export function convertTypes(
  original: DecodedModel,
  name: ConversionName,
  options: ConversionOptions = {},
): { proto: DecodedModel; report: ConversionReport } {
  if (!CONVERSION_NAMES.includes(name)) {
    throw badArgument(
      `The conversion must be one of ${CONVERSION_NAMES.join(", ")}, not ${quote(String(name))}.`,
    );
  }
  if (original.opsetImport.length === 0) {
    throw invalid("The model imports no opset. The file may be truncated.");
  }
  if (original.trainingInfo.length > 0) {
    throw unsupported("A model with training graphs cannot be converted.");
  }
  const proto = clone(original);
  const context = contextOf(proto, name, options);
  const rewriter = new GraphRewriter(proto.graph, context);
  rewriter.finish(rewriter.outputTypes().map((type) => rewriter.productOf(type).form));

  const { report } = context;
  if (report.insertedCasts > 0 && !context.opsets.has("")) {
    proto.opsetImport.push(makeOpsetImport("", CAST_OPSET));
  }
  const weights = new Set(original.graph.initializer.map(({ name }) => name));
  const changed = (side: "input" | "output") =>
    original.graph[side]
      .filter(
        ({ type }, at) =>
          valueTypeOf(type).element !== valueTypeOf(proto.graph[side][at].type).element,
      )
      .map(({ name }) => name ?? "");
  report.inputs = changed("input").filter((name) => !weights.has(name));
  report.outputs = changed("output");
  return { proto, report };
}
