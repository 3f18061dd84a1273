// The resampler's loops, and the memory that they work in.
import { SardonyxError } from "@sardonyx/core";
import { binary, instantiate, type Loops } from "../generated/resampler.js";

interface Workspace {
  readonly loops: Loops;
  readonly buffer: ArrayBuffer;
}

const PAGE = 2 ** 16;
const VECTOR = 16;
/** The JavaScript form's addresses are signed. */
const MOST_BYTES = 2 ** 31 - PAGE;
/** A rare, huge picture does not hold on to its memory. */
const MOST_KEPT_BYTES = 2 ** 24;

let compiled: WebAssembly.Module | null | undefined;
let kept: Workspace | undefined;

function compile(): WebAssembly.Module | null {
  try {
    return new WebAssembly.Module(
      Uint8Array.from(atob(binary), (character) => character.charCodeAt(0)),
    );
  } catch {
    // The host lacks wasm or SIMD, or its policy forbids compiling.
    return null;
  }
}

function create(pages: number): Workspace {
  if (compiled === undefined) compiled = compile();
  try {
    if (compiled) {
      const memory = new WebAssembly.Memory({ initial: pages });
      const { exports } = new WebAssembly.Instance(compiled, { env: { memory } });
      return { loops: exports as unknown as Loops, buffer: memory.buffer };
    }
  } catch {
    // A wasm memory reserves gigabytes of addresses, which a process under a limit may not have.
  }
  const buffer = new ArrayBuffer(pages * PAGE);
  return { loops: instantiate({ env: { memory: { buffer } } }), buffer };
}

/**
 * Finds room for regions of these sizes in bytes. They hold stale values, and last until the next
 * call.
 */
export function reserve<Name extends string>(
  sizes: Record<Name, number>,
): Workspace & { at: Record<Name, number> } {
  const at = { ...sizes };
  let end = 0;
  for (const name in sizes) {
    at[name] = end;
    end += Math.ceil(sizes[name] / VECTOR) * VECTOR;
  }
  if (end > MOST_BYTES) {
    throw new SardonyxError(
      "OUT_OF_MEMORY",
      `There is no room for a resize that needs ${end} bytes.`,
    );
  }
  const workspace = kept && kept.buffer.byteLength >= end ? kept : create(Math.ceil(end / PAGE));
  if (end <= MOST_KEPT_BYTES) kept = workspace;
  return { ...workspace, at };
}
