/// <reference lib="esnext.disposable" preserve="true" />
import type { DataType } from "../tensor/data-types.ts";
import type { Dims } from "../tensor/dims.ts";
import type { Tensor } from "../tensor/tensor.ts";
import type { Kept } from "./keeper.ts";

// Hosts without `using` lack the symbol, and transpilers then look for this one.
const dispose: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for("Symbol.dispose");

/** GPUBuffer, for programs whose TypeScript library has it. */
export type GpuBufferIfKnown = typeof globalThis extends { GPUBuffer: { prototype: infer Buffer } }
  ? Buffer
  : unknown;

let create: (kept: Kept, backend: string) => DeviceTensor;
let open: (tensor: DeviceTensor) => Kept;

/**
 * An output that stayed in a backend. It never changes, and it is a valid feed: of its own session
 * at no cost, and of any other by a copy. It ends with `dispose()`, with garbage collection, or
 * with its session.
 */
export class DeviceTensor<T extends DataType = DataType> {
  readonly type: T;
  readonly dims: Dims;
  /** The backend that computed it, or "core" if none did. */
  readonly backend: string;
  readonly #kept: Kept;

  static {
    create = (kept, backend) => new DeviceTensor(kept, backend);
    open = (tensor) => tensor.#kept;
  }

  protected constructor(kept: Kept, backend: string) {
    this.type = kept.type as T;
    this.dims = Object.freeze([...kept.dims]);
    this.backend = backend;
    this.#kept = kept;
  }

  /**
   * In a session with webgpu: a buffer that starts with its elements, in row-major order. It is for
   * reading, and only for as long as this tensor lives.
   */
  get gpuBuffer(): GpuBufferIfKnown {
    return this.#kept.keeper.expose(this) as GpuBufferIfKnown;
  }

  /** A copy that the caller owns. */
  download(): Promise<Tensor<T>> {
    return this.#kept.keeper.download(this.#kept) as Promise<Tensor<T>>;
  }

  /** Frees it. Calls that were already given it still finish. */
  dispose(): void {
    this.#kept.keeper.dispose(this.#kept);
  }

  [dispose](): void {
    this.dispose();
  }
}

export function newDeviceTensor(kept: Kept, backend: string): DeviceTensor {
  return create(kept, backend);
}

export function keptOf(tensor: DeviceTensor): Kept {
  return open(tensor);
}

/** A function that copies the tensor out at any time. Undefined if its device cannot. */
export function immediateReader(tensor: DeviceTensor): (() => Tensor) | undefined {
  const { resident } = keptOf(tensor);
  return resident?.isReadableNow ? () => resident.copyOutNow() : undefined;
}
