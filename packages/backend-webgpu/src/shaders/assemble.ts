// A shader is put together from pieces. Each brings some WGSL, and the buffers, uniforms and walks
// that this names. Only the WGSL and the types go into the source: sizes and strides are uniforms.

import type { Check } from "../gpu/faults.ts";
import { roundUp } from "../gpu/flags.ts";
import type { Shader } from "../gpu/pipelines.ts";
import type { Storage, View } from "../plan/view.ts";
import { withLibrary } from "../wgsl/library.ts";
import { type Binding, declareBinding, describeBinding, partsOf } from "./bindings.ts";
import { typed, type Uniforms } from "./uniforms.ts";
import { declareWalk, mostVectorsOf, tableOf, type Walk } from "./walk.ts";

/** By name. Those that are undefined are left out. */
type Views = Readonly<Record<string, View | undefined>>;

export interface Piece {
  readonly code?: string;
  readonly reads?: Views;
  readonly writes?: Views;
  readonly uniforms?: Uniforms;
  readonly walks?: Readonly<Record<string, Walk>>;
  /** Lets the code call `reportFault` and `checkedIndex`. */
  readonly check?: Check;
}

export interface Program {
  readonly shader: Shader;
  /** In the order of the bindings. */
  readonly storages: readonly Storage[];
  /**
   * The words of its uniforms, up to the last that it reads, and the bytes that the shader
   * declares.
   */
  readonly uniforms: readonly number[];
  readonly uniformBytes: number;
}

const COMMON_FIELDS = ["opaqueZero: u32", "firstGroup: i32", "check: i32"];
export const FIRST_GROUP_WORD = 1;
export const CHECK_WORD = 2;

function bindingsOf({ reads = {}, writes = {} }: Piece): Binding[] {
  return [reads, writes].flatMap((views) => {
    return Object.entries(views).flatMap(([name, view]) =>
      view ? [{ name, view, isWritten: views === writes }] : [],
    );
  });
}

/** The struct's fields and words, laid out by WGSL's rules. The walks' table comes last. */
function layOutUniforms(pieces: readonly Piece[], walks: readonly [string, Walk][]) {
  const fields = [...COMMON_FIELDS];
  const words = COMMON_FIELDS.map(() => 0);
  const alignTo = (count: number) => {
    while (words.length % count > 0) words.push(0);
  };
  for (const [name, uniform] of pieces.flatMap(({ uniforms = {} }) => Object.entries(uniforms))) {
    const { type, words: own } = typed(uniform);
    alignTo(own.length);
    fields.push(`${name}: ${type}`);
    words.push(...own);
  }
  const table: number[] = [];
  for (const [name, walk] of walks) {
    fields.push(`${name}_walk: i32`);
    words.push(table.length / 4);
    table.push(...tableOf(walk));
  }
  alignTo(4);
  const vectors = walks.reduce((sum, [, walk]) => sum + mostVectorsOf(walk), 1);
  fields.push(`table: array<vec4i, ${vectors}>`);
  return {
    fields,
    words: [...words, ...table],
    bytes: roundUp(4 * words.length, 16) + 16 * vectors,
  };
}

function declareBindings(bindings: readonly Binding[], hasCheck: boolean): string[] {
  let slot = 1;
  const declarations = bindings.map((binding) => {
    slot += partsOf(binding.view.storage);
    return declareBinding(binding, slot - partsOf(binding.view.storage));
  });
  const faults = `@group(0) @binding(${slot}) var<storage, read_write> faults: array<atomic<u32>>;`;
  return hasCheck ? [...declarations, faults] : declarations;
}

function entryPoint(threads: number): string {
  return /* wgsl */ `
@compute @workgroup_size(${threads})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  run(u.firstGroup + i32(group.x), i32(thread));
}`;
}

export function assemble(threads: number, pieces: readonly Piece[]): Program {
  const bindings = pieces.flatMap(bindingsOf);
  const walks = pieces.flatMap((piece) => Object.entries(piece.walks ?? {}));
  const hasCheck = pieces.some(({ check }) => check);
  const { fields, words, bytes } = layOutUniforms(pieces, walks);
  const code = pieces.map((piece) => piece.code ?? "").join("\n");

  const source = () => {
    const parts = [
      /\bsubgroup[A-Z]/.test(code) ? "enable subgroups;" : "",
      `struct Uniforms { ${fields.join(", ")} }`,
      "@group(0) @binding(0) var<uniform> u: Uniforms;",
      ...declareBindings(bindings, hasCheck),
      ...walks.map(([name, walk]) => declareWalk(name, walk)),
      code,
      entryPoint(threads),
    ];
    return withLibrary(parts.join("\n"));
  };
  const types = bindings.flatMap((binding) => {
    return new Array<GPUBufferBindingType>(partsOf(binding.view.storage)).fill(
      binding.isWritten ? "storage" : "read-only-storage",
    );
  });
  const places = walks.map(([, { operands }]) => Object.keys(operands));
  const layout = `${bindings.map(describeBinding)} ${fields} ${places.join(";")}`;
  const shader: Shader = {
    key: `${threads} ${hasCheck} ${layout} ${code}`,
    bindings: ["uniform", ...types, ...(hasCheck ? (["storage"] as const) : [])],
    source,
  };
  return {
    shader,
    storages: bindings.map(({ view }) => view.storage),
    uniforms: words,
    uniformBytes: bytes,
  };
}
