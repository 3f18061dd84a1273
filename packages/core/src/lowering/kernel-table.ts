import { describeInput } from "../graph/describe.ts";
import type { Operator } from "../graph/operator.ts";
import { isParameter, type Node } from "../graph/typed-graph.ts";
import type { DataType } from "../tensor/data-types.ts";

/** A set of types, with its name in a refusal. */
export interface TypeSet {
  readonly name: string;
  has(type: DataType): boolean;
}

export function typeSet(types: readonly DataType[]): TypeSet {
  return { name: types.join(", "), has: (type) => types.includes(type) };
}

/** What the table needs to know of a kernel. A backend adds how to emit it. */
export interface KernelSignature {
  readonly operator: Operator;
  readonly types: TypeSet;
  /** The one input that must be of these types. Left out: all but the parameters. */
  readonly typedInput?: number;
  /** Any other reason why `backend` cannot run a node. */
  declines?(node: Node, backend: string): string | false | undefined;
}

/** Why a node's inputs are not of a kernel's types, if they are not. */
export function declinesTypes(
  node: Node,
  { types, typedInput }: Pick<KernelSignature, "types" | "typedInput">,
  backend: string,
): string | undefined {
  const isTyped = (index: number) =>
    typedInput === undefined ? !isParameter(node, index) : index === typedInput;
  const index = node.inputs.findIndex(
    (input, at) => input && isTyped(at) && !types.has(input.type as DataType),
  );
  return index < 0 ? undefined : `${describeInput(node, index)}; ${backend} has ${types.name}`;
}

interface TableOptions {
  /** The types that the backend can copy. An operator with a `view` rule needs nothing more. */
  readonly movable: TypeSet;
  /** What the backend calls a kernel. */
  readonly noun: string;
}

/** A backend's kernels by operator, and its answer to `supports`. */
export class KernelTable<Kernel extends KernelSignature> {
  readonly #kernels: ReadonlyMap<Operator, Kernel>;
  readonly #options: TableOptions;

  /** Where an operator comes twice, the later kernel holds. */
  constructor(kernels: readonly Kernel[], options: TableOptions) {
    this.#kernels = new Map(kernels.map((kernel) => [kernel.operator, kernel]));
    this.#options = options;
  }

  /** Undefined for a view, and for an operator that is not supported. */
  kernelOf(node: Node): Kernel | undefined {
    return this.#kernels.get(node.operator);
  }

  /** True, or else why not, in the name of `backend`. */
  supports(node: Node, backend: string): true | string {
    const { movable, noun } = this.#options;
    if (node.operator.view) {
      return declinesTypes(node, { types: movable, typedInput: 0 }, backend) ?? true;
    }
    const kernel = this.kernelOf(node);
    if (!kernel) return `${backend} has no ${noun} for it`;
    return declinesTypes(node, kernel, backend) || kernel.declines?.(node, backend) || true;
  }
}
