import type { AttributeValue } from "../graph/graph.ts";
import type { DataType } from "../tensor/data-types.ts";
import type { Dims } from "../tensor/dims.ts";
import type { Tensor } from "../tensor/tensor.ts";

interface AttributeTypes {
  int: number;
  ints: readonly number[];
  float: number;
  floats: readonly number[];
  string: string;
  strings: readonly string[];
  tensor: Tensor;
}

export type CustomAttribute = {
  [Type in keyof AttributeTypes]: {
    readonly type: Type;
    /** Left out: every node must have the attribute. */
    readonly default?: AttributeTypes[Type];
  };
}[keyof AttributeTypes];

export type CustomAttributes = Readonly<Record<string, CustomAttribute>>;

/** An element type, or that of the named input. */
type CustomType = DataType | { readonly like: string };

export interface CustomInput {
  readonly name: string;
  /** A list allows each of its types. Left out: any tensor. */
  readonly type?: CustomType | readonly DataType[];
  /** A node may omit it, and then it is undefined. */
  readonly optional?: boolean;
}

type ValuesOf<A extends CustomAttributes> = {
  readonly [Name in keyof A]: AttributeTypes[A[Name]["type"]];
};

type OrOmitted<Input, T> = Input extends { readonly optional: true } ? T | undefined : T;
type EachOf<I extends readonly CustomInput[], T> = {
  readonly [At in keyof I]: OrOmitted<I[At], T>;
};

type TypeOfInput<Input> = Input extends { readonly type: infer Type extends DataType }
  ? Type
  : Input extends { readonly type: readonly (infer Type extends DataType)[] }
    ? Type
    : DataType;
type Widened<Type extends DataType> = Type extends "float16" | "bfloat16" ? "float32" : Type;
type TensorsOf<I extends readonly CustomInput[]> = {
  readonly [At in keyof I]: OrOmitted<I[At], Tensor<Widened<TypeOfInput<I[At]>>>>;
};

/** Stands for a tensor while an expansion is built. */
interface Placeholder {
  readonly type: string;
}

/**
 * Adds a node of ai.onnx, and returns its first output. A number is a scalar of the first
 * placeholder's type.
 */
export type AddNode = (
  operator: string,
  inputs: readonly (Placeholder | Tensor | number | undefined)[],
  attributes?: Readonly<Record<string, AttributeValue | undefined>>,
) => Placeholder;

/** What `registerOperator` takes. It has either `compute` or `expand`. */
export interface CustomOperator<
  A extends CustomAttributes = CustomAttributes,
  I extends readonly CustomInput[] = readonly CustomInput[],
> {
  readonly name: string;
  /** As the model's nodes spell it, such as "com.example". */
  readonly domain: string;
  readonly attributes?: A;
  readonly inputs: I;
  /** The type of each output. */
  readonly outputs: readonly CustomType[];
  /**
   * Returns a tensor for each output. float16 and bfloat16 come as float32, and may be returned so.
   */
  compute?(
    inputs: TensorsOf<I>,
    attributes: ValuesOf<A>,
  ): readonly Tensor[] | Promise<readonly Tensor[]>;
  /**
   * The dims of each output of `compute`, which lets later nodes run on faster backends. A size
   * that is not known yet is NaN. It throws to refuse the inputs.
   */
  shapes?(inputs: EachOf<I, Dims>, attributes: ValuesOf<A>): readonly Dims[];
  /** Builds each output from standard operators, which the session's backends then run. */
  expand?(
    op: AddNode,
    inputs: EachOf<I, Placeholder>,
    attributes: ValuesOf<A>,
  ): readonly Placeholder[];
}
