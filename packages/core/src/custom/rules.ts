// Core's rules for a custom operator. They trust nothing that its functions return, since later
// nodes rely on it.

import { check, messageOf, OperandError, quote, SardonyxError } from "../errors.ts";
import type { Builder } from "../graph/builder.ts";
import { describeNode, describeType } from "../graph/describe.ts";
import type { Operand, Operator } from "../graph/operator.ts";
import type { Node, Value } from "../graph/typed-graph.ts";
import { findOperator } from "../operators/registry.ts";
import { cast } from "../tensor/cast.ts";
import type { DataType } from "../tensor/data-types.ts";
import { type Dims, formatDims, mayMatch } from "../tensor/dims.ts";
import { copyOf } from "../tensor/elements.ts";
import { Tensor } from "../tensor/tensor.ts";
import type { AddNode, CustomOperator } from "./definition.ts";

type Given<Name extends keyof CustomOperator> = NonNullable<CustomOperator[Name]>;

function checkResult(condition: unknown, node: Node, problem: () => string): asserts condition {
  if (!condition) {
    throw new SardonyxError("INVALID_ARGUMENT", `${describeNode(node)}: ${problem()}.`);
  }
}

/**
 * It checks that there is an item for each output of the operator, and keeps those that the node
 * has.
 */
function listOf<T>(result: readonly T[], node: Node, rule: string, item: string): T[] {
  const count = node.operator.outputs;
  const isComplete = Array.isArray(result) && result.length === count;
  checkResult(
    isComplete,
    node,
    () => `its "${rule}" must return a list of ${count}, with ${item} for each output`,
  );
  return result.slice(0, node.outputs.length);
}

function failure(error: unknown, node: Node, rule: string): SardonyxError {
  return new SardonyxError(
    "BACKEND_FAILED",
    `${describeNode(node)}: its "${rule}" threw: ${messageOf(error)}`,
    {
      cause: error,
    },
  );
}

export function shapeRule(shapes: Given<"shapes">): NonNullable<Operator["shapes"]> {
  return (inputs, attributes, node) => {
    let result: readonly Dims[];
    try {
      result = shapes(
        inputs.map((input) => input && [...input.dims]) as Dims[],
        attributes as never,
      );
    } catch (error) {
      throw new OperandError(messageOf(error));
    }
    const isSize = (size: number) => Number.isInteger(size) || Number.isNaN(size);
    return listOf(result, node, "shapes", "dims").map((dims, index) => {
      const isValid = Array.isArray(dims) && dims.every(isSize);
      checkResult(
        isValid,
        node,
        () => `its "shapes" must give output ${index} a list of whole numbers or NaN`,
      );
      return [...dims];
    });
  };
}

function computedType(type: DataType): DataType {
  return type === "float16" || type === "bfloat16" ? "float32" : type;
}

/**
 * Tensors are copied both ways, so that the function may change its inputs and reuse its outputs.
 */
function convertedCopy(tensor: Tensor, type: DataType): Tensor {
  return tensor.type === type ? copyOf(tensor) : cast(tensor, type);
}

export function runRule(compute: Given<"compute">): NonNullable<Operator["run"]> {
  return async (given, attributes, { node }) => {
    const inputs = given as readonly (Tensor | undefined)[];
    const promised = node.operator.shapes?.(inputs as readonly Operand[], attributes, node);
    const copies = inputs.map((input) => input && convertedCopy(input, computedType(input.type)));
    let result: readonly Tensor[];
    try {
      result = await compute(copies as never, attributes as never);
    } catch (error) {
      throw failure(error, node, "compute");
    }
    return listOf(result, node, "compute", "a Tensor").map((tensor, index) => {
      checkResult(
        tensor instanceof Tensor,
        node,
        () => `its "compute" must return a Tensor as output ${index}`,
      );
      const gave = () => `its "compute" returned ${describeType(tensor)} as output ${index}`;
      const type = node.outputs[index].type as DataType;
      checkResult(
        [type, computedType(type)].includes(tensor.type),
        node,
        () => `${gave()}, which must be ${type}`,
      );
      for (const dims of [promised?.[index], node.outputs[index].dims]) {
        if (dims) {
          checkResult(
            mayMatch(dims, tensor.dims),
            node,
            () => `${gave()}, but "shapes" says ${formatDims(dims)}`,
          );
        }
      }
      return convertedCopy(tensor, type);
    });
  };
}

/** `known` has the values that the expansion may use, and gains those that it makes. */
function nodeAdder(
  build: Builder,
  known: Set<unknown>,
  isStandard: (operator: Operator) => boolean,
): AddNode {
  return (name, inputs, attributes) => {
    const operator = findOperator("", name);
    check(
      operator && isStandard(operator),
      () => `${quote(String(name))} is no operator of ai.onnx`,
    );
    const model = inputs.find((input) => input !== undefined && known.has(input)) as
      | Value
      | undefined;
    const values = inputs.map((input) => {
      if (input instanceof Tensor) return build.constant(copyOf(input));
      if (typeof input === "number" && model) return build.scalar(model, input);
      check(
        input === undefined || known.has(input),
        () => `an input of ${name} is no placeholder or Tensor`,
      );
      return input as Value | undefined;
    });
    const output = build.op(operator, values, attributes);
    known.add(output);
    return output;
  };
}

export function expansionRule(
  expand: Given<"expand">,
  isStandard: (operator: Operator) => boolean,
): NonNullable<Operator["expand"]> {
  return (build, inputs, attributes, node) => {
    const known = new Set<unknown>(inputs.filter(Boolean));
    let result: readonly Value[];
    try {
      result = expand(
        nodeAdder(build, known, isStandard),
        [...inputs] as Value[],
        attributes as never,
      ) as Value[];
    } catch (error) {
      throw failure(error, node, "expand");
    }
    return listOf(result, node, "expand", "a placeholder").map((value, index) => {
      const { type } = node.outputs[index];
      checkResult(
        known.has(value),
        node,
        () => `its "expand" must return a placeholder as output ${index}`,
      );
      checkResult(
        value.type === type,
        node,
        () => `its "expand" made ${value.type} of output ${index}, which must be ${type}`,
      );
      return value;
    });
  };
}
