import type { Tensor } from "@sardonyx/core";
import { bytesOf, DATA_TYPES, quote } from "@sardonyx/core/plugin";
import { invalid, unsupported } from "../errors.ts";
import type { onnx } from "../generated/onnx.js";
import { attributeValueOf } from "../graph/attributes.ts";
import { constantOf } from "../graph/constant.ts";
import { clearData, makeAttribute } from "../writing/make.ts";
import type { Context } from "./context.ts";
import type { ConvertedTensor } from "./conversions.ts";

export function checkFits(
  name: string,
  { misfit }: ConvertedTensor,
  mayClamp: boolean,
  { conversion }: Context,
): void {
  if (misfit === undefined || mayClamp) return;
  const advice =
    conversion.target === "float16"
      ? 'If it only stands for infinity, as in an attention mask, the option "clamp" (--clamp) makes it the largest float16'
      : "Only the bounds of a Slice can be clamped without changing the result";
  throw unsupported(
    `The constant ${quote(name)} holds ${misfit}, which does not fit ${conversion.target}. ${advice}.`,
  );
}

/** The converted values of a constant, after they are checked and reported. */
export function convertConstant(
  name: string,
  converted: ConvertedTensor,
  mayClamp: boolean,
  context: Context,
): Tensor {
  checkFits(name, converted, mayClamp, context);
  const { report } = context;
  report.constants++;
  if (converted.misfit !== undefined) report.clamped.push(name);
  if (converted.zeroed) report.zeroed.push(name);
  return converted.tensor;
}

/** Replaces a message's values, and keeps its name and notes. */
export function storeValues(proto: onnx.TensorProto, tensor: Tensor): void {
  clearData(proto);
  proto.dataType = DATA_TYPES[tensor.type].code;
  proto.rawData = bytesOf(tensor);
}

/**
 * The message that holds a Constant node's values. Plain numbers of the old type are moved into
 * one.
 */
export function valuesOfConstant(node: onnx.NodeProto, { conversion }: Context): onnx.TensorProto {
  const name = node.output[0] ?? "";
  const refuse = (): never => {
    throw invalid(`Constant at node ${quote(name)} lacks its value.`);
  };
  const attribute = node.attribute[0] ?? refuse();
  const stored = attribute.t ?? attribute.sparseTensor?.values;
  if (stored) return stored;
  const plain = attributeValueOf(attribute, { tensor: refuse, graph: refuse });
  const tensor = constantOf({ [attribute.name ?? ""]: plain }, name);
  const replacement = makeAttribute("value", tensor);
  if (tensor.type === conversion.source) node.attribute = [replacement];
  return replacement.t as onnx.TensorProto;
}
