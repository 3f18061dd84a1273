// What only trying tells of a device.

import { COPY_DST, COPY_SRC, MAP_MODE_READ, MAP_READ, STORAGE } from "./flags.ts";
import { bindBuffers, dispatchNow, type Pipelines, type Shader } from "./pipelines.ts";

/** Mesa before version 23 silently ends a shader's loops after 65,535 turns in all. */
export const PROBED_TURNS = 70_000;

const LONG_LOOP: Shader = {
  key: "long loop",
  bindings: ["storage"],
  source: () => /* wgsl */ `
@group(0) @binding(0) var<storage, read_write> words: array<u32>;
@compute @workgroup_size(1) fn main() {
  var turns = 0u;
  for (; turns < words[0]; turns++) { words[2] = 3u * words[2] + turns; }
  words[1] = turns;
}`,
};

/** How many of `PROBED_TURNS` a loop takes. */
export async function countTurns(device: GPUDevice, pipelines: Pipelines): Promise<number> {
  const pipeline = await pipelines.obtain(LONG_LOOP);
  const size = 16;
  const words = device.createBuffer({ size, usage: STORAGE | COPY_SRC | COPY_DST });
  const staging = device.createBuffer({ size, usage: MAP_READ | COPY_DST });
  try {
    device.queue.writeBuffer(words, 0, Uint32Array.of(PROBED_TURNS));
    dispatchNow(device, pipeline, bindBuffers(device, pipeline, [{ buffer: words }]), [1, 1]);
    const encoder = device.createCommandEncoder();
    encoder.copyBufferToBuffer(words, 0, staging, 0, size);
    device.queue.submit([encoder.finish()]);
    await staging.mapAsync(MAP_MODE_READ);
    return new Uint32Array(staging.getMappedRange())[1];
  } finally {
    words.destroy();
    staging.destroy();
  }
}

/**
 * A device does not say which extensions its WGSL has, and an app's device comes without the object
 * that would.
 */
export async function hasPackedDots(device: GPUDevice): Promise<boolean> {
  device.pushErrorScope("validation");
  device.createShaderModule({ code: "fn probe(a: u32) -> i32 { return dot4I8Packed(a, a); }" });
  return !(await device.popErrorScope());
}
