// Bundles search.js for browsers, with Sardonyx in onnxruntime-web's place.
import { aliasOnnxRuntime } from "./alias.js";

const { outputs } = await Bun.build({
  entrypoints: [`${import.meta.dir}/search.js`],
  plugins: [aliasOnnxRuntime()],
});
const page =
  '<!doctype html><meta charset="utf-8"><pre>Loading…</pre><script type="module" src="/search.js"></script>';

const { url } = Bun.serve({
  hostname: "127.0.0.1",
  routes: {
    "/": new Response(page, { headers: { "content-type": "text/html" } }),
    "/search.js": new Response(outputs[0], { headers: { "content-type": "text/javascript" } }),
  },
});
console.log(`Open ${url}`);
