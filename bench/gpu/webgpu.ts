// The page's script for WebGPU.
import { webgpuBackend } from "@sardonyx/backend-webgpu";
import * as ort from "onnxruntime-web/webgpu";
import { setUpPage } from "./page.ts";
import { peerOn, sardonyxOn } from "./race.ts";

const FEATURES = ["shader-f16", "subgroups", "timestamp-query"];

async function describeGpu(): Promise<string[]> {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("This browser has no WebGPU adapter.");
  const { vendor, architecture, device, description } = adapter.info;
  const name = [vendor, architecture, device, description].filter(Boolean).join(", ");
  const features =
    FEATURES.filter((feature) => adapter.features.has(feature)).join(", ") || "no optional feature";
  return [`Adapter: ${name}; with ${features}`, `Browser: ${navigator.userAgent}`];
}

ort.env.wasm.wasmPaths = "/onnxruntime/";
ort.env.webgpu.powerPreference = "high-performance";
setUpPage("webgpu", describeGpu, {
  Sardonyx: sardonyxOn(webgpuBackend),
  "onnxruntime-web": peerOn(ort, "webgpu"),
});
