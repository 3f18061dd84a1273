// Where a signature allows the new type, but a model that used it would be wrong or would not load.
import type { onnx } from "../generated/onnx.js";
import { textOf } from "../proto/scalars.ts";
import type { ConversionName } from "./conversions.ts";
import { operatorOf } from "./signatures.ts";
import { attributeOf } from "./type-attributes.ts";

/** `true` for a whole operator, or the name of one of its type variables. */
type Exceptions = Readonly<Record<string, true | string | undefined>>;

const EXCEPTIONS: Readonly<Record<ConversionName, Exceptions>> = {
  "int64-to-int32": {
    // ONNX's shape inference, and its expansion into simpler operators, assume int64.
    CenterCropPad: "Tind",
    Pad: "Tind",
    // onnxruntime takes a limit that comes from a shape for int64, even after a Cast, and then
    // finds mixed types.
    Range: true,
    // onnxruntime has few or no int32 kernels for these.
    OneHot: true,
    Unique: true,
  },
  "float16-to-float32": {},
  "float32-to-float16": {
    // A rounded scale, step or region would move values to other integers.
    DequantizeLinear: true,
    QLinearMatMul: true,
    QuantizeLinear: true,
    Range: true,
    Resize: "T2",
    // onnxruntime cannot run these in float16.
    EyeLike: true,
    MeanVarianceNormalization: true,
    MelWeightMatrix: true,
  },
};

/** onnxruntime cannot do that in float16 either. */
function scattersWithReduction(node: onnx.NodeProto): boolean {
  const reduction = operatorOf(node).startsWith("Scatter") && attributeOf(node, "reduction")?.s;
  return reduction ? textOf(reduction) !== "none" : false;
}

/** Whether this type variable of the node must keep the old type. */
export function isException(
  node: onnx.NodeProto,
  variable: string,
  conversion: ConversionName,
): boolean {
  const operator = operatorOf(node);
  // Its result depends on the width of its input.
  if (operator === "BitCast") return true;
  if (conversion === "float32-to-float16" && scattersWithReduction(node)) return true;
  const exception = EXCEPTIONS[conversion][operator];
  return exception === true || exception === variable;
}
