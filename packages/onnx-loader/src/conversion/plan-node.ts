import { onnx } from "../generated/onnx.js";
import { domainOf } from "../graph/scope.ts";
import type { Context } from "./context.ts";
import { isException } from "./exceptions.ts";
import { operatorOf, type Signature, signatureOf, variableAt } from "./signatures.ts";
import { attributeOf, elementIn, OUTPUT_RULES } from "./type-attributes.ts";
import { type Form, firstKnown, OTHER, UNKNOWN, type ValueType } from "./value-types.ts";

/** A value that a node makes. */
export interface Product {
  readonly type: ValueType;
  readonly form: Form;
}

/** The forms in which a node reads and writes its values. */
export interface NodePlan {
  readonly inputs: readonly Form[];
  readonly outputs: readonly Product[];
  /** The attribute that must name the new type. */
  readonly retypes?: string;
}

/** Their outputs after the first are statistics, in a type of their own: `stash_type`. */
const STASHING = new Set(["LayerNormalization", "SimplifiedLayerNormalization"]);

/** A type variable of one node. */
interface Variable {
  type: ValueType;
  isConvertible: boolean;
}

function bindVariables(
  node: onnx.NodeProto,
  signature: Signature,
  inputs: readonly ValueType[],
  { conversion }: Context,
): Map<string, Variable> {
  const entries = Object.entries(signature.types).map(([name, allowed]): [string, Variable] => {
    const bound = inputs.filter((_, position) => variableAt(signature.inputs, position) === name);
    const forced = allowed.length === 1 || !allowed.includes(conversion.from);
    const only = forced ? { element: allowed.length === 1 ? allowed[0] : OTHER } : undefined;
    const isConvertible =
      allowed.includes(conversion.to) && !isException(node, name, conversion.name);
    return [name, { type: firstKnown(...bound, only), isConvertible }];
  });
  return new Map(entries);
}

/**
 * Completes the variable of the first output, and returns the attribute that sets it, if one does.
 */
function applyOutputRule(
  node: onnx.NodeProto,
  inputs: readonly Variable[],
  output: Variable,
): string | undefined {
  const rule = OUTPUT_RULES.get(operatorOf(node));
  if (!rule) return undefined;
  const named = elementIn(attributeOf(node, rule.attribute));
  const input = named === undefined && rule.input !== undefined ? inputs[rule.input] : undefined;
  output.type = {
    element: named ?? input?.type.element ?? rule.fallback,
    isContainer: rule.isContainer,
  };
  if (!input) return rule.attribute;
  output.isConvertible &&= input.isConvertible;
  input.isConvertible = output.isConvertible;
  return undefined;
}

/** A type variable takes the new type if the operator allows that in the model's opset. */
export function planNode(
  node: onnx.NodeProto,
  inputTypes: readonly ValueType[],
  context: Context,
): NodePlan {
  const signature = signatureOf(node, context.opsets);
  const operator = operatorOf(node);
  if (!signature || signature.outputs.length === 0) {
    const unknown: Product = { type: UNKNOWN, form: "original" };
    return { inputs: inputTypes.map(() => "original"), outputs: node.output.map(() => unknown) };
  }

  const variables = bindVariables(node, signature, inputTypes, context);
  const variablesOf = (values: readonly string[], names: readonly string[]) =>
    values.map(
      (_, position) =>
        variables.get(variableAt(names, position)) ?? { type: UNKNOWN, isConvertible: false },
    );
  const inputs = variablesOf(node.input, signature.inputs);
  const outputs = variablesOf(node.output, signature.outputs);
  const attribute = outputs[0] && applyOutputRule(node, inputs, outputs[0]);
  if (STASHING.has(operator)) {
    const element = elementIn(attributeOf(node, "stash_type")) ?? onnx.TensorProto.DataType.FLOAT;
    outputs.fill({ type: { element }, isConvertible: false }, 1);
  }

  const isOld = ({ type }: Variable) => type.element === context.conversion.from;
  const used = [
    ...inputs.filter((_, at) => node.input[at]),
    ...outputs.filter((_, at) => node.output[at]),
  ];
  const staysWhole =
    context.preciseNodes.has(node) ||
    // An output of unknown type may follow any input.
    outputs.some(
      ({ type }, at) =>
        node.output[at] && type.element === undefined && !inputs.includes(outputs[at]),
    ) ||
    // The signatures of other domains do not say which of their variables must agree.
    (domainOf(node) !== "" && used.some((variable) => isOld(variable) && !variable.isConvertible));
  const formOf = (variable: Variable): Form => {
    return isOld(variable) && variable.isConvertible && !staysWhole ? "converted" : "original";
  };
  return {
    inputs: inputs.map(formOf),
    outputs: outputs.map((variable) => ({ type: variable.type, form: formOf(variable) })),
    retypes: attribute && formOf(outputs[0]) === "converted" ? attribute : undefined,
  };
}
