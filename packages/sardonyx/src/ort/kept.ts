// Programs for onnxruntime feed a decoder's `present` back without reading it. So such outputs stay
// in their backend, and are copied out only when their data is first read. Nothing but the speed
// shows the difference.

import type { Tensor as CoreTensor, DeviceTensor, InferenceSession } from "@sardonyx/core";
import { immediateReader, keepBeyondRelease } from "@sardonyx/core/internal";
import { isDataType } from "@sardonyx/core/plugin";
import { Tensor, tensorLike } from "./tensor.ts";

interface Source {
  readonly name: string;
  /** Undefined once the program has seen the data, which it may then change. */
  kept?: DeviceTensor;
}

/**
 * An output that has the fields of a tensor, with a getter in the place of its data.
 * `structuredClone` calls that too.
 */
function lazyTensor(source: Source, read: () => CoreTensor): Tensor {
  const kept = source.kept as DeviceTensor;
  const tensor = tensorLike(kept);
  let data: unknown;
  const settle = (value: unknown) => {
    data = value;
    // This fails on a frozen tensor, which then keeps its getter.
    Reflect.defineProperty(tensor, "cpuData", { value, writable: true });
    kept.dispose();
    source.kept = undefined;
    return value;
  };
  return Object.defineProperty(tensor, "cpuData", {
    get: () => (source.kept ? settle(read().data) : data),
    set: settle,
  });
}

/** The outputs of one session that its program feeds back. */
export class KeptOutputs {
  /** Those that exporters name as a decoder's state, and those that have been fed back once. */
  readonly names: Set<string>;
  readonly #sources = new WeakMap<object, Source>();

  constructor(session: InferenceSession) {
    const states = session.outputs.filter(
      ({ name, type }) => name.startsWith("present") && isDataType(type),
    );
    this.names = new Set(states.map(({ name }) => name));
    keepBeyondRelease(session);
  }

  /** What the session is to be given for a feed. */
  feedFor<Feed>(feed: Feed): Feed | DeviceTensor {
    const source = this.#sources.get(feed as object);
    if (!source) return feed;
    this.names.add(source.name);
    const { kept } = source;
    return kept && `${kept.dims}` === `${(feed as Tensor).dims}` ? kept : feed;
  }

  /**
   * An output that was kept, as a tensor that reads it later. If its backend needs a wait for that,
   * it is read now.
   */
  async resolve(name: string, kept: DeviceTensor): Promise<Tensor> {
    const read = immediateReader(kept);
    if (!read) {
      const { type, data, dims } = await kept.download().finally(() => kept.dispose());
      return new Tensor(type, data, dims);
    }
    const source = { name, kept };
    const tensor = lazyTensor(source, read);
    this.#sources.set(tensor, source);
    return tensor;
  }

  /** Notes where an output that was not kept came from, to see whether it comes back. */
  watch(name: string, output: unknown): void {
    if (output instanceof Tensor) this.#sources.set(output, { name });
  }
}
