// An app's GPUBuffer is copied on the GPU when the call is made, and then fed as a kept tensor is.
// So the app may refill its buffer at once, as it may a typed array. Another session's tensor on
// the same GPUDevice takes that way too.

import { messageOf, quote, SardonyxError } from "../errors.ts";
import { Resident } from "../execution/resident.ts";
import { DeviceTensor, keptOf } from "./device-tensor.ts";
import type { DeviceFeeds, GpuFeed } from "./feeds.ts";
import type { Keeper } from "./keeper.ts";

/** Undefined for a feed that takes no copy on the GPU. */
function asGpuFeed(feed: unknown, keeper: Keeper): GpuFeed | undefined {
  if (feed instanceof DeviceTensor) return keptOf(feed).keeper.lend(keptOf(feed), keeper);
  const isBuffer = typeof feed === "object" && !!feed && "gpuBuffer" in feed && !("data" in feed);
  return isBuffer ? (feed as GpuFeed) : undefined;
}

export function hasGpuFeed(feeds: DeviceFeeds, keeper: Keeper): boolean {
  for (const name in feeds) if (asGpuFeed(feeds[name], keeper)) return true;
  return false;
}

interface Copy {
  readonly tensor: DeviceTensor;
  /** Resolves once the GPU has said whether it made the copy. */
  readonly failure: Promise<SardonyxError | undefined>;
}

function copyFeed(name: string, { type, dims, gpuBuffer }: GpuFeed, keeper: Keeper): Copy {
  const owner = keeper.gpu;
  const subject = `Input ${quote(name)} is a GPUBuffer`;
  const blame = (cause: SardonyxError) => {
    return new SardonyxError(cause.code, `${subject} that could not be copied. ${cause.message}`, {
      cause,
    });
  };
  try {
    if (!owner?.device.gpu) throw new Error('the session has no backend "webgpu"');
    const [buffer, verdict] = owner.device.gpu.copyFrom(gpuBuffer, { type, dims });
    const tensor = keeper.keep(Resident.onDevice(owner, buffer).retain());
    return { tensor, failure: verdict.then(() => undefined, blame) };
  } catch (error) {
    if (error instanceof SardonyxError) throw error;
    throw new SardonyxError("INVALID_FEED", `${subject}, but ${messageOf(error)}.`);
  }
}

/** It throws if any copy failed, since the call has then read something else. */
async function disposeCopies(copies: readonly Copy[]): Promise<void> {
  const failures = await Promise.all(copies.map(({ failure }) => failure));
  for (const { tensor } of copies) tensor.dispose();
  const failure = failures.find(Boolean);
  if (failure) throw failure;
}

/** Makes a call with a `DeviceTensor` in the place of each GPUBuffer. */
export async function withGpuFeeds<T>(
  feeds: DeviceFeeds,
  keeper: Keeper,
  call: (feeds: DeviceFeeds) => Promise<T>,
): Promise<T> {
  const fed = { ...feeds };
  const copies: Copy[] = [];
  try {
    for (const [name, feed] of Object.entries(feeds)) {
      const source = asGpuFeed(feed, keeper);
      if (!source) continue;
      const copy = copyFeed(name, source, keeper);
      copies.push(copy);
      fed[name] = copy.tensor;
    }
    return await call(fed);
  } finally {
    await disposeCopies(copies);
  }
}
