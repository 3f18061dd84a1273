// The places where a task runs. `open(runtime, job)` resolves to a contender, which can `run` and
// be disposed.
import { join } from "node:path";
import { aliasOnnxRuntime } from "../../examples/transformers/alias.js";
import { BUN, CONDITIONS, inWorkspace } from "../helpers/hosts.ts";

export const EXAMPLE = inWorkspace("examples/transformers");

export const bunHost = {
  async open(runtime, job) {
    let reply = Promise.withResolvers();
    const child = Bun.spawn(
      [
        ...BUN,
        join(import.meta.dir, "child.js"),
        JSON.stringify({ ...job, runtime, example: EXAMPLE }),
      ],
      {
        env: { ...process.env, ORT_DISABLE_TELEMETRY: "1" },
        stdio: ["ignore", "inherit", "inherit"],
        ipc: (message) => reply.resolve(message),
      },
    );
    const answer = () =>
      Promise.race([
        reply.promise,
        child.exited.then(() => Promise.reject(new Error(`${runtime} failed.`))),
      ]);
    await answer();
    return {
      run() {
        reply = Promise.withResolvers();
        child.send("run");
        return answer();
      },
      [Symbol.dispose]: () => child.kill("SIGKILL"),
    };
  },
  [Symbol.dispose]() {},
};

async function bundle(runtime) {
  const dist = (name, file) => join(EXAMPLE, "node_modules", name, "dist", file);
  const library = { path: dist("@huggingface/transformers", "transformers.web.js") };
  const { outputs } = await Bun.build({
    entrypoints: [join(import.meta.dir, "page.js")],
    conditions: CONDITIONS,
    plugins: [
      aliasOnnxRuntime(
        runtime === "onnxruntime-web" ? dist(runtime, "ort.wasm.bundle.min.mjs") : runtime,
      ),
      {
        name: "library",
        setup: (build) =>
          build.onResolve({ filter: /^@huggingface\/transformers$/ }, () => library),
      },
    ],
  });
  return outputs[0];
}

/** Cross-origin isolated, so that both runtimes may use threads. */
function serve(folder) {
  const isolation = {
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-embedder-policy": "require-corp",
  };
  const folders = {
    models: folder,
    onnxruntime: join(EXAMPLE, "node_modules/onnxruntime-web/dist"),
  };
  const respond = (file) =>
    new Response(file, { headers: { "content-type": file.type, ...isolation } });
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch({ url }) {
      const { pathname, search } = new URL(url);
      const [, first, ...rest] = pathname.split("/");
      if (first === "") {
        return respond(
          new Blob([`<script type="module" src="/page.js${search}"></script>`], {
            type: "text/html",
          }),
        );
      }
      if (first === "page.js") return respond(await bundle(search.slice(1)));
      const file = first in folders && Bun.file(join(folders[first], ...rest));
      return file && (await file.exists()) ? respond(file) : new Response(null, { status: 404 });
    },
  });
}

export async function startChromiumHost(folder) {
  const { CHROMIUM, launchChromium, WITH_WEBGL, WITH_WEBGPU } = await import(
    "../helpers/browser.ts"
  );
  if (!CHROMIUM) throw new Error("--browser needs Chromium.");
  const browser = await launchChromium([...WITH_WEBGL, ...WITH_WEBGPU]);
  const server = serve(folder);
  return {
    async open(runtime, job) {
      const page = await browser.newPage();
      page.on("pageerror", (error) => console.error(error));
      await page.goto(`${server.url}?${runtime}`, { timeout: 0 });
      await page.evaluate((given) => openJob(given), job);
      // As text, since Playwright is slow to carry a long array.
      const run = async () =>
        JSON.parse(await page.evaluate(async () => JSON.stringify(await runJob())));
      return { run, [Symbol.asyncDispose]: () => page.close() };
    },
    [Symbol.asyncDispose]: () => Promise.all([browser.close(), server.stop(true)]),
  };
}
