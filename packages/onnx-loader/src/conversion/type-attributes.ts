// The operators whose output type is not in their signature, but in an attribute or in another type
// of input.
import { Tensor } from "@sardonyx/core";
import { onnx } from "../generated/onnx.js";
import { textOf } from "../proto/scalars.ts";
import { tensorOf } from "../proto/tensor.ts";
import { makeAttribute } from "../writing/make.ts";
import { convertConstant } from "./constants.ts";
import type { Context } from "./context.ts";
import { setElementType, valueTypeOf } from "./value-types.ts";

const { DataType } = onnx.TensorProto;

/** Where the element type of the first output comes from: the first of these that applies. */
export interface OutputRule {
  readonly attribute?: string;
  readonly input?: number;
  readonly fallback?: number;
  readonly isContainer?: boolean;
}

const LIKE_INPUT: OutputRule = { attribute: "dtype", input: 0 };
const GENERATED: OutputRule = { attribute: "dtype", fallback: DataType.FLOAT };
const SIGNAL: OutputRule = { attribute: "output_datatype", fallback: DataType.FLOAT };

export const OUTPUT_RULES: ReadonlyMap<string, OutputRule> = /* @__PURE__ */ new Map(
  Object.entries({
    Bernoulli: LIKE_INPUT,
    BlackmanWindow: SIGNAL,
    Cast: { attribute: "to" },
    ConcatFromSequence: { input: 0 },
    ConstantOfShape: { attribute: "value", fallback: DataType.FLOAT },
    DequantizeLinear: { attribute: "output_dtype", input: 1 },
    EyeLike: LIKE_INPUT,
    HammingWindow: SIGNAL,
    HannWindow: SIGNAL,
    MelWeightMatrix: SIGNAL,
    Multinomial: { attribute: "dtype", fallback: DataType.INT32 },
    Optional: { attribute: "type", input: 0, isContainer: true },
    OptionalGetElement: { input: 0 },
    RandomNormal: GENERATED,
    RandomNormalLike: LIKE_INPUT,
    RandomUniform: GENERATED,
    RandomUniformLike: LIKE_INPUT,
    SequenceAt: { input: 0 },
    SequenceConstruct: { input: 0, isContainer: true },
    SequenceEmpty: { ...GENERATED, isContainer: true },
    SplitToSequence: { input: 0, isContainer: true },
  }),
);

/** Before this opset, Cast names its type in words. */
const FIRST_NUMBERED_CAST = 6;

export function attributeOf(
  node: onnx.NodeProto,
  name: string | undefined,
): onnx.AttributeProto | undefined {
  return node.attribute.find((attribute) => attribute.name === name);
}

/** The element type that an attribute names, or that its tensor has. */
export function elementIn(attribute: onnx.AttributeProto | undefined): number | undefined {
  if (attribute?.t) return attribute.t.dataType ?? undefined;
  if (attribute?.tp) return valueTypeOf(attribute.tp).element;
  if (attribute?.s) return DataType[textOf(attribute.s) as keyof typeof DataType];
  return attribute?.i?.toNumber() || undefined;
}

/** The value of Cast's `to`. */
export function castTarget(element: number, { opsets }: Context): number | string {
  return (opsets.get("") ?? Infinity) < FIRST_NUMBERED_CAST ? DataType[element] : element;
}

/** Makes the attribute name the new type. */
export function retypeAttribute(node: onnx.NodeProto, name: string, context: Context): void {
  const { conversion, report } = context;
  const old = attributeOf(node, name);
  report.retypedNodes++;
  if (old?.tp) {
    setElementType(old.tp, conversion.to);
    return;
  }
  let value: Tensor | number | string =
    node.opType === "Cast" ? castTarget(conversion.to, context) : conversion.to;
  if (node.opType === "ConstantOfShape") {
    const filler = old?.t ? tensorOf(old.t) : new Tensor("float32", [0]);
    value = convertConstant(
      node.output[0],
      conversion.convert(filler),
      context.mayClamp(),
      context,
    );
  }
  node.attribute = [
    ...node.attribute.filter((attribute) => attribute !== old),
    makeAttribute(name, value),
  ];
}
