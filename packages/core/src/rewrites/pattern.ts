// Patterns are written as the algebra that they match, such as
// `op(Mul, named("x"), op(Sigmoid, named("x")))`. Each is a function that walks from a value
// towards its producers and gives every match, in either order of Add and Mul.

import type { Operator } from "../graph/operator.ts";
import type { Node, Value } from "../graph/typed-graph.ts";
import { Add, Div, Mul, Pow } from "../operators/arithmetic.ts";
import { type DataType, isFloat, type ValueType } from "../tensor/data-types.ts";
import { numbersOf } from "../tensor/elements.ts";

export interface Match {
  /** The values that were bound to names. */
  readonly values: Readonly<Record<string, Value>>;
  readonly nodes: readonly Node[];
}

/** Gives every way in which a value extends a match. */
export type Pattern = (value: Value | undefined, match: Match) => Match[];

const anything: Pattern = (_, match) => [match];

/** Binds a value to a name. Where the name comes again, it must be the same value. */
export function named(name: string, pattern = anything): Pattern {
  return (value, match) => {
    if (!value) return [];
    if (name in match.values) return match.values[name] === value ? [match] : [];
    return pattern(value, { ...match, values: { ...match.values, [name]: value } });
  };
}

export function either(...patterns: Pattern[]): Pattern {
  return (value, match) => patterns.flatMap((pattern) => pattern(value, match));
}

/**
 * The first output of an operator whose leading inputs match. Add and Mul match in either order.
 */
export function op(operator: Operator, ...inputs: Pattern[]): Pattern {
  const orders = operator === Add || operator === Mul ? [inputs, inputs.toReversed()] : [inputs];
  return (value, match) => {
    const node = value?.producer;
    if (node?.operator !== operator || node.outputs[0] !== value) return [];
    const entered: Match[] = [{ ...match, nodes: [...match.nodes, node] }];
    return orders.flatMap((order) =>
      order.reduce(
        (matches, input, index) => matches.flatMap((sofar) => input(node.inputs[index], sofar)),
        entered,
      ),
    );
  };
}

/** The number in a constant of one element. */
export function scalarOf(value: Value | undefined): number | undefined {
  return value?.constant?.size === 1 ? numbersOf(value.constant)[0] : undefined;
}

/**
 * Exporters compute constants such as sqrt(2) in different ways, so those may be off by a few
 * roundings of their type. One that a float32 holds exactly, such as the exponent 2, must be exact.
 */
function isClose(actual: number, expected: number, type: ValueType): boolean {
  if (Math.fround(expected) === expected) return actual === expected;
  return Math.abs(actual - expected) <= (type === "float64" ? 6e-16 : 3e-7) * Math.abs(expected);
}

/** A constant of one element: any, or one with the given number. */
export function scalar(expected?: number): Pattern {
  return (value, match) => {
    const actual = scalarOf(value);
    if (!value || actual === undefined) return [];
    return expected === undefined || isClose(actual, expected, value.type) ? [match] : [];
  };
}

/** A value multiplied by a factor, or divided by its inverse. */
export function scaled(pattern: Pattern, factor: number): Pattern {
  return either(op(Mul, pattern, scalar(factor)), op(Div, pattern, scalar(1 / factor)));
}

export function squared(pattern: Pattern): Pattern {
  return either(op(Pow, pattern, scalar(2)), op(Mul, pattern, pattern));
}

/** `a * b * factor`, in any grouping. */
export function scaledProduct(a: Pattern, b: Pattern, factor: number): Pattern {
  return either(
    scaled(op(Mul, a, b), factor),
    op(Mul, scaled(a, factor), b),
    op(Mul, a, scaled(b, factor)),
  );
}

/** Whether the nodes before the root can go: nothing outside the match reads what they compute. */
function isSelfContained(root: Node, { nodes }: Match): boolean {
  const isInternal = (value: Value) =>
    !value.isOutput && [...value.readers].every((reader) => nodes.includes(reader));
  return nodes.every((node) => node === root || node.outputs.every(isInternal));
}

/** Whether no constant such as `[[2]]` gives the result a higher rank than `x` has. */
function keepsRank(x: Value, { nodes }: Match): boolean {
  const isArithmetic = (node: Node) => node.operator.evaluate !== undefined;
  const constants = nodes
    .filter(isArithmetic)
    .flatMap((node) => node.inputs.filter((input) => input?.constant));
  return constants.every((constant) => (constant?.dims?.length ?? 0) <= (x.dims?.length ?? 0));
}

/**
 * Matches a float computation of "x" that ends in `root`, an Add, Mul or Div, if it can be replaced
 * as a whole.
 */
export function matchFloatPattern(pattern: Pattern, root: Node): Match | undefined {
  const isArithmetic = root.operator === Add || root.operator === Mul || root.operator === Div;
  if (!isArithmetic || !isFloat(root.outputs[0].type as DataType)) return undefined;
  const matches = pattern(root.outputs[0], { values: {}, nodes: [] });
  return matches.find((match) => isSelfContained(root, match) && keepsRank(match.values.x, match));
}
