import type { onnx } from "../generated/onnx.js";

/** Stands for any type that no conversion touches. */
export const OTHER = 0;

/** As much of a value's type, before the conversion, as converting needs. */
export interface ValueType {
  /** ONNX's number for the type of its elements. Undefined if nothing tells it. */
  readonly element: number | undefined;
  /** Whether it is a sequence or an optional, which Cast cannot take. */
  readonly isContainer?: boolean;
}

export const UNKNOWN: ValueType = { element: undefined };

/** Whether a value is wanted in the type that it had, or in the new one. */
export type Form = "original" | "converted";

function tensorTypeOf(
  proto: onnx.TypeProto | null | undefined,
): { elemType: number | null } | undefined {
  const item = (proto?.sequenceType ?? proto?.optionalType)?.elemType;
  return item ? tensorTypeOf(item) : (proto?.tensorType ?? proto?.sparseTensorType ?? undefined);
}

/** Maps are left as they are: the operators that use them allow few types. */
export function valueTypeOf(proto: onnx.TypeProto | null | undefined): ValueType {
  const item = (proto?.sequenceType ?? proto?.optionalType)?.elemType;
  if (item) return { element: valueTypeOf(item).element, isContainer: true };
  return { element: proto?.mapType ? OTHER : tensorTypeOf(proto)?.elemType || undefined };
}

export function firstKnown(...types: readonly (ValueType | undefined)[]): ValueType {
  return types.find((type) => type?.element !== undefined) ?? UNKNOWN;
}

export function setElementType(proto: onnx.TypeProto | null | undefined, element: number): void {
  const tensorType = tensorTypeOf(proto);
  if (tensorType) tensorType.elemType = element;
}
