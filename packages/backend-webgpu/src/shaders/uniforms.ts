import type { Tensor } from "@sardonyx/core";
import { isWide } from "@sardonyx/core/internal";
import { bytesOf, elementsOf } from "@sardonyx/core/plugin";
import { wgslType } from "../wgsl/types.ts";

interface TypedUniform {
  readonly type: string;
  /** One or two. */
  readonly words: readonly number[];
}

/** A plain number is an i32. */
export type Uniform = number | TypedUniform;

/** By their names in the shader's struct `u`. */
export type Uniforms = Readonly<Record<string, Uniform>>;

export function typed(uniform: Uniform): TypedUniform {
  return typeof uniform === "number" ? { type: "i32", words: [uniform] } : uniform;
}

export function float(value: number): Uniform {
  return { type: "f32", words: [...new Int32Array(Float32Array.of(value).buffer)] };
}

/** The one element of a tensor. */
export function scalar(tensor: Tensor): Uniform {
  const { type } = tensor;
  const isWholeWords = type === "float32" || isWide(type);
  const words = isWholeWords
    ? new Int32Array(bytesOf(tensor).slice().buffer)
    : elementsOf<number>(tensor);
  return { type: wgslType(type), words: [...words] };
}
