import type { onnx } from "../generated/onnx.js";
import type { FreshNames } from "../graph/draft.ts";
import type { Conversion, ConversionName } from "./conversions.ts";

/** What a conversion changed. */
export interface ConversionReport {
  readonly conversion: ConversionName;
  /** The model's inputs and outputs that have the new type now. */
  inputs: string[];
  outputs: string[];
  /** How many initializers and constants were converted. */
  constants: number;
  /** How many nodes name the new type in an attribute now, as Cast does. */
  retypedNodes: number;
  insertedCasts: number;
  /** How many nodes of each operator still take or give the old type. */
  readonly kept: Record<string, number>;
  /** The constants with values that did not fit and were clamped. */
  readonly clamped: string[];
  /** The constants with values so small that they became 0. */
  readonly zeroed: string[];
  /** How many of the model's functions were replaced by their bodies. */
  readonly inlinedFunctions: number;
}

/** What all the graphs of a model share while it is converted. */
export interface Context {
  readonly conversion: Conversion;
  readonly opsets: ReadonlyMap<string, number>;
  readonly names: FreshNames;
  readonly report: ConversionReport;
  /** The nodes that must keep computing in the old type, though they could take the new one. */
  readonly preciseNodes: ReadonlySet<onnx.NodeProto>;
  /**
   * Whether the values that a node reads at an input, or a graph outputs if there is no node, may
   * be clamped.
   */
  mayClamp(node?: onnx.NodeProto, input?: number): boolean;
}
