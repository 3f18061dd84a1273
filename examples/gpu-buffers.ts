// Reads a digit from a GPUBuffer and leaves the answer in another, as an app that draws with WebGPU
// would.
// usage: deno run --allow-all examples/gpu-buffers.ts, or bun examples/gpu-buffers.ts
import { createWebgpuBackend, InferenceSession, registerBackend } from "sardonyx";

const DIGITS = new URL("../packages/sardonyx/assets/digits.onnx", import.meta.url);
const [MAP_READ, COPY_DST, STORAGE] = [1, 8, 128];

const gpu = navigator.gpu ?? (await import("webgpu")).create([]);
// Dawn crashes if this object is collected while a device of it is in use.
Object.assign(globalThis, { gpu });
const adapter = await gpu.requestAdapter();
if (!adapter) throw new Error("This machine has no WebGPU adapter.");
const device = await adapter.requestDevice();

// An upright stroke stands for what the app's own shaders would draw.
const stroke = Float32Array.from({ length: 28 * 28 }, (_, at) =>
  Number(at > 110 && at < 670 && Math.abs((at % 28) - 14) < 2),
);
const frame = device.createBuffer({ size: stroke.byteLength, usage: STORAGE | COPY_DST });
const shown = device.createBuffer({ size: 10 * 4, usage: MAP_READ | COPY_DST });
device.queue.writeBuffer(frame, 0, stroke);

registerBackend(createWebgpuBackend({ device }));
const session = await InferenceSession.create(DIGITS, { backends: ["webgpu"] });

const pixels = { type: "float32", dims: [1, 1, 28, 28], gpuBuffer: frame } as const;
const { probabilities } = await session.run({ pixels }, { keep: ["probabilities"] });
const encoder = device.createCommandEncoder();
encoder.copyBufferToBuffer(probabilities.gpuBuffer, 0, shown, 0, shown.size);
device.queue.submit([encoder.finish()]);
probabilities.dispose();

await shown.mapAsync(MAP_READ);
const scores = [...new Float32Array(shown.getMappedRange())];
console.log(`It is a ${scores.indexOf(Math.max(...scores))}.`);
await session.release();
device.destroy();
