// Bundles the built packages as web apps would, and checks each bundle's size and what it holds.
import { join } from "node:path";
import { gzipSync } from "node:zlib";

interface Bundle {
  readonly code: string;
  /** The paths of the modules that it has code from. */
  readonly modules: readonly string[];
}

const CONTENTS = {
  wasm: ({ code }: Bundle) => /WebAssembly\.|AGFzbQ/.test(code),
  WGSL: ({ code }: Bundle) => code.includes("@workgroup_size"),
  GLSL: ({ code }: Bundle) => /#version 300 es|gl_FragCoord|texelFetch/.test(code),
  "cpu kernels": ({ modules }: Bundle) => modules.some((path) => path.includes("backend-cpu")),
};

type Content = keyof typeof CONTENTS;

interface App {
  readonly imports: readonly string[];
  /**
   * All that it may hold, and must: that a check finds its content somewhere shows that it works.
   */
  readonly holds: readonly Content[];
  /** Minified and gzipped. */
  readonly mostBytes?: number;
}

const BASE = ["@sardonyx/core", "@sardonyx/onnx-loader"];
const APPS: readonly App[] = [
  { imports: [...BASE, "@sardonyx/backend-wasm"], holds: ["wasm"], mostBytes: 250_000 },
  { imports: [...BASE, "@sardonyx/backend-webgpu"], holds: ["WGSL"], mostBytes: 160_000 },
  { imports: [...BASE, "@sardonyx/backend-webgl"], holds: ["GLSL"] },
  { imports: [...BASE, "@sardonyx/backend-cpu"], holds: ["cpu kernels"] },
  { imports: ["sardonyx"], holds: ["wasm", "WGSL", "GLSL", "cpu kernels"] },
];

async function bundle(imports: readonly string[], external: string[] = []): Promise<Bundle> {
  const entry = join(import.meta.dirname, "app.js");
  // Re-exports keep the whole public API in the bundle, whichever part of it an app would use.
  const files = { [entry]: imports.map((name) => `export * from "${name}";`).join("\n") };
  const options = { target: "browser", minify: true, metafile: true } as const;
  const build = await Bun.build({ entrypoints: [entry], files, external, ...options });
  if (build.outputs.length > 1) {
    throw new Error(`The bundle of ${imports.join(", ")} needs a file beside it.`);
  }
  const [{ inputs }] = Object.values(build.metafile?.outputs ?? {});
  const modules = Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0);
  return { code: await build.outputs[0].text(), modules };
}

function kilobytes(bytes: number): string {
  return `${(bytes / 1000).toFixed(1)} kB`;
}

function fail(problem: string): void {
  console.error(`  ${problem}`);
  process.exitCode = 1;
}

for (const { imports, holds, mostBytes = Infinity } of APPS) {
  const { code } = await bundle(imports);
  const gzipped = gzipSync(code, { level: 9 }).length;
  const title = imports.map((name) => name.replace("@sardonyx/", "")).join(" + ");
  console.log(
    `${title}: ${kilobytes(gzipped)} gzipped, ${kilobytes(Buffer.byteLength(code))} minified`,
  );

  if (gzipped > mostBytes) {
    fail(`That is ${gzipped - mostBytes} bytes over its budget of ${kilobytes(mostBytes)}.`);
  }

  // protobufjs requires `long`, which has 286 bytes of optional wasm for its 64-bit arithmetic.
  const bundled = await bundle(imports, ["long"]);
  for (const [content, isIn] of Object.entries(CONTENTS)) {
    const isExpected = holds.includes(content as Content);
    if (isIn(bundled) !== isExpected) fail(`It should hold ${isExpected ? "" : "no "}${content}.`);
  }
}
