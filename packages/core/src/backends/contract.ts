// What core asks of a backend. Work is split by how often it happens: `start` once for a session,
// `prepare` once for a segment, `plan` once for a set of shapes, and `run` at every call. Every
// optional member has a default in core.

import type { Operand, Operator } from "../graph/operator.ts";
import type { Node, Value } from "../graph/typed-graph.ts";
import type { DataType } from "../tensor/data-types.ts";
import type { Dims } from "../tensor/dims.ts";
import type { Tensor } from "../tensor/tensor.ts";

/** A way to run nodes. Pass one to `registerBackend`. */
export interface Backend<Buffer extends DeviceBuffer = DeviceBuffer> {
  readonly name: string;
  /** Sessions that name no backends prefer the higher. The cpu backend has 0, and wasm has 100. */
  readonly priority: number;
  /** Definitions that it runs and core does not hold. They are registered with it. */
  readonly operators?: readonly Operator[];
  /**
   * Lets a session that has a better backend start this one only if a node would go to it. Its
   * device's `priority` must then not be higher than its own.
   */
  readonly startsOnDemand?: boolean;
  /**
   * A sentence on what a session loses without it. With it, a session that goes on after `start`
   * has failed warns.
   */
  readonly lossIfAbsent?: string;
  /**
   * True, or the reason why not. The answer must hold for any sizes that the node's unknown dims
   * turn out to have.
   */
  supports(node: Node): true | string;
  /** Starts it for one session, or throws an error that says why it cannot. */
  start(options: StartOptions): Device<Buffer> | Promise<Device<Buffer>>;
}

export interface StartOptions {
  /** How many threads may compute. Undefined leaves it to the backend. */
  readonly threads: number | undefined;
  /**
   * The most bytes that its tensors may take at a time. It refuses more with OUT_OF_MEMORY, before
   * it allocates.
   */
  readonly memoryLimit: number;
  /** Whether the limit is only the default, against which weights should not count. */
  readonly exemptsWeights?: boolean;
}

/** A tensor in a backend's memory. Core reads nothing but its type and dims. */
export interface DeviceBuffer {
  readonly type: DataType;
  readonly dims: Dims;
}

/** A started backend. It belongs to one session, which makes one call at a time. */
export interface Device<Buffer extends DeviceBuffer = DeviceBuffer> {
  /**
   * Replaces the backend's priority, for what only starting reveals, such as a software renderer.
   */
  readonly priority?: number;
  /**
   * A further reason to decline a node that the backend supports, for what only starting reveals.
   */
  supports?(node: Node): true | string;
  /** Called once for a segment: the place to fuse nodes and to pack weights. */
  prepare(segment: Segment): PreparedSegment<Buffer>;
  /**
   * Called once, after the segments that are prepared with the session: the place for packing that
   * should pause. A device that has it may get constants that are still in the model's file, and
   * that it must have read by its end.
   */
  loadWeights?(options: Pick<PlanRunOptions, "pause">): Promise<void>;
  /**
   * Throws OUT_OF_MEMORY if it could not hold weights of this size. The best device is asked before
   * a download.
   */
  checkRoomForWeights?(bytes: number): void;
  /** It must not read the tensor after it returns, since the caller may change it. */
  upload(tensor: Tensor): Buffer;
  /** The tensor must share no memory with anything else. */
  download(buffer: Buffer): Tensor | Promise<Tensor>;
  /**
   * For a large tensor, which lasts unchanged until the end. They copy it in pieces and pause
   * between them, since fresh pages can cost a millisecond or more for each megabyte.
   */
  uploadInPieces?(tensor: Tensor, pause: PlanRunOptions["pause"]): Promise<Buffer>;
  downloadInPieces?(buffer: Buffer, pause: PlanRunOptions["pause"]): Promise<Tensor>;
  /** Says that a download will follow, so that several can share one wait. */
  prefetch?(buffer: Buffer): void;
  /**
   * A download that needs no wait, and may be made during a run. `sardonyx/ort` keeps outputs only
   * on such a device.
   */
  read?(buffer: Buffer): Tensor;
  /**
   * A new buffer with `size` entries of an axis, of which it copies the first `kept`. It lets
   * caches grow in place.
   */
  resize?(buffer: Buffer, axis: number, kept: number, size: number): Buffer;
  dispose(buffer: Buffer): void;
  /**
   * Called as each run ends, however it ends. It rejects if work that the device has queued since
   * the last call failed.
   */
  settle?(): Promise<void>;
  /** For a device on WebGPU, which can share buffers with an app. */
  readonly gpu?: GpuAccess<Buffer>;
  /** Frees everything, weights and plans included. */
  release(): void | Promise<void>;
}

export interface GpuAccess<Buffer extends DeviceBuffer = DeviceBuffer> {
  /** The GPUDevice. */
  readonly device: unknown;
  /** The GPUBuffer that starts with the tensor's bytes. */
  bufferOf(buffer: Buffer): unknown;
  /**
   * Copies an app's GPUBuffer, or throws the reason why not. It may be called during a run. What
   * only the GPU can find, such as a destroyed buffer, rejects the verdict.
   */
  copyFrom(gpuBuffer: unknown, tensor: DeviceBuffer): [copy: Buffer, verdict: Promise<void>];
}

/** Consecutive nodes that one backend runs. */
export interface Segment {
  readonly nodes: readonly Node[];
  /**
   * What comes from outside as buffers. Constants are on their values instead, and parameters come
   * with a plan.
   */
  readonly inputs: readonly Value[];
  readonly outputs: readonly Value[];
  /** For each node, the segment's own values that nothing needs after it. */
  readonly expiring: readonly (readonly Value[])[];
  /**
   * The node that alone reads a value, if there is one and the value is no output: such a value may
   * be fused away.
   */
  soleReader(value: Value): Node | undefined;
}

/**
 * A value's type and dims in one plan, with the `constant` of every parameter. Only dynamic outputs
 * have unknown dims.
 */
export type OperandOf = (value: Value) => Operand;

export interface PreparedSegment<Buffer extends DeviceBuffer = DeviceBuffer> {
  /**
   * Called once for each set of shapes. It should be cheap, since a decoder meets new shapes at
   * every token.
   */
  plan(operandOf: OperandOf): Plan<Buffer>;
}

export interface Plan<Buffer extends DeviceBuffer = DeviceBuffer> {
  /**
   * Returns a new buffer for each of the segment's outputs, which core disposes. It leaves its
   * inputs as they are.
   */
  run(inputs: readonly Buffer[], options: PlanRunOptions): Buffer[] | Promise<Buffer[]>;
  /**
   * Runs it as the body of a loop, turn after turn. Without this, core calls `run` for each turn.
   */
  runTurns?(
    inputs: readonly Buffer[],
    turns: Turns,
    options: PlanRunOptions,
  ): Promise<TurnsResult<Buffer>>;
  /**
   * About how many bytes it holds. A stage keeps as many plans as fit a budget, or 16 of those that
   * do not say.
   */
  readonly footprint?: number;
  /** Called when the plan leaves the cache. */
  dispose?(): void;
}

export interface Turns {
  readonly count: number;
  /**
   * For each input: "fixed" if it is the same in every turn, "sliced" if its buffer has a further
   * first axis with an entry for each turn, or else the position of the output that it takes from
   * the turn before.
   */
  readonly inputs: readonly ("fixed" | "sliced" | number)[];
  /**
   * For each output, whether the results of all turns are wanted, stacked on a new first axis, or
   * only the last.
   */
  readonly areStacked: readonly boolean[];
  /** The position of a bool output. The turn that makes it false is the last. */
  readonly condition: number | undefined;
}

export interface TurnsResult<Buffer extends DeviceBuffer = DeviceBuffer> {
  /** How many turns ran. */
  readonly count: number;
  readonly outputs: Buffer[];
}

export interface PlanRunOptions {
  /**
   * Call it between units of work, and await what it returns: it lets the event loop run, and
   * throws if cancelled.
   */
  readonly pause: () => Promise<void> | undefined;
  /** Given while profiling. Nodes that were fused are reported together. */
  readonly onTime?: (nodes: readonly Node[], milliseconds: number) => void;
}

/** One of a session's backends, which may still wait to be started. */
export interface Candidate {
  readonly backend: Backend;
  readonly device?: Device;
  /** The backend's answer, and then the device's. */
  supports(node: Node): true | string;
}

export interface StartedBackend extends Candidate {
  readonly device: Device;
}

/** A backend, started or not, as far as rewrites need to know it. */
export type Supporter = Pick<Backend, "supports">;
