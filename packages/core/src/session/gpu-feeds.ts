// An app's GPUBuffer is copied on the GPU when the call is made, and then fed as a kept tensor is. So the app may refill
// its buffer at once, as it may a typed array.

import { messageOf, quote, SardonyxError } from "../errors.ts";
import { Resident } from "../execution/resident.ts";
import { DeviceTensor } from "./device-tensor.ts";
import type { DeviceFeeds, GpuFeed } from "./feeds.ts";
import type { Keeper } from "./keeper.ts";

function isGpuFeed(feed: unknown): feed is GpuFeed {
  return (
    !(feed instanceof DeviceTensor) && typeof feed === "object" && !!feed && "gpuBuffer" in feed && !("data" in feed)
  );
}

export function hasGpuFeed(feeds: DeviceFeeds): boolean {
  for (const name in feeds) if (isGpuFeed(feeds[name])) return true;
  return false;
}

function copyFeed(name: string, { type, dims, gpuBuffer }: GpuFeed, keeper: Keeper): DeviceTensor {
  const owner = keeper.gpu;
  try {
    if (!owner?.device.gpu) throw new Error('the session has no backend "webgpu"');
    return keeper.keep(Resident.onDevice(owner, owner.device.gpu.copyFrom(gpuBuffer, { type, dims })).retain());
  } catch (error) {
    if (error instanceof SardonyxError) throw error;
    throw new SardonyxError("INVALID_FEED", `Input ${quote(name)} is a GPUBuffer, but ${messageOf(error)}.`);
  }
}

/** Makes a call with a `DeviceTensor` in the place of each GPUBuffer. */
export async function withGpuFeeds<T>(
  feeds: DeviceFeeds,
  keeper: Keeper,
  call: (feeds: DeviceFeeds) => Promise<T>,
): Promise<T> {
  const copies = new Map<string, DeviceTensor>();
  try {
    for (const [name, feed] of Object.entries(feeds))
      if (isGpuFeed(feed)) copies.set(name, copyFeed(name, feed, keeper));
    return await call({ ...feeds, ...Object.fromEntries(copies) });
  } finally {
    for (const copy of copies.values()) copy.dispose();
  }
}
