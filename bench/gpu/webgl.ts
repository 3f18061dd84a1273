// The page's script for WebGL.
import { webglBackend } from "@sardonyx/backend-webgl";
import * as ort from "onnxruntime-web/webgl";
import { setUpPage } from "./page.ts";
import { peerOn, sardonyxOn } from "./race.ts";

async function describeGpu(): Promise<string[]> {
  const gl = document.createElement("canvas").getContext("webgl2");
  const name = gl?.getParameter(
    gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER,
  );
  return [`Renderer: ${name}`];
}

/** With `pack` it keeps four values in a texel, which it does not by default. */
const peer = (pack: boolean) => peerOn(ort, "webgl", () => Object.assign(ort.env.webgl, { pack }));

setUpPage("webgl", describeGpu, {
  Sardonyx: sardonyxOn(webglBackend),
  "onnxruntime-web": peer(false),
  "onnxruntime-web with `pack`": peer(true),
});
