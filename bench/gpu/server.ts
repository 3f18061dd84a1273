import { readdirSync } from "node:fs";
import { join } from "node:path";
import { decodeModelProto, encodeModelProto, makeValueInfo } from "@sardonyx/onnx-loader/proto";
import type { Server } from "bun";
import { type CaseListing, type GpuBackend, MODELS, TITLES } from "./models.ts";

const PEER_FILES = ["ort-wasm-simd-threaded.asyncify.mjs", "ort-wasm-simd-threaded.asyncify.wasm"];

/** onnxruntime-web's WebGL refuses symbolic sizes, so the batch is declared to be 1. */
async function withFixedBatch(path: string): Promise<Uint8Array> {
  const proto = decodeModelProto(await Bun.file(path).bytes());
  const { graph } = proto;
  graph.input = [makeValueInfo(`${graph.input[0].name}`, "float32", [1, 3, 224, 224])];
  graph.output = [makeValueInfo(`${graph.output[0].name}`, "float32", [1, 1000])];
  return encodeModelProto(proto);
}

async function filesOfCase(folder: string, backend: GpuBackend): Promise<[string, Blob][]> {
  const set = join(folder, "test_data_set_0");
  const names = readdirSync(set);
  const count = (kind: string) => names.filter((name) => name.startsWith(kind)).length;
  const tolerance = await Bun.file(join(folder, "data.json")).json();
  const listing: CaseListing = { inputs: count("input"), outputs: count("output"), tolerance };
  const path = join(folder, "model.onnx");
  return [
    [
      "model.onnx",
      backend === "webgl" ? new Blob([(await withFixedBatch(path)) as BlobPart]) : Bun.file(path),
    ],
    ["listing.json", new Blob([JSON.stringify(listing)])],
    ...names.map((name): [string, Blob] => [name, Bun.file(join(set, name))]),
  ];
}

/** Serves the page, and each model with its first data set, to this machine alone. */
export async function servePage(cache: string, backend: GpuBackend): Promise<Server<undefined>> {
  const here = (file: string) => join(import.meta.dirname, file);
  const { outputs } = await Bun.build({ entrypoints: [here(`${backend}.ts`)], target: "browser" });
  const html = (await Bun.file(here("index.html")).text()).replaceAll("BACKEND", TITLES[backend]);
  const files = new Map<string, Blob>([
    ["/", new Blob([html], { type: "text/html" })],
    ["/page.js", outputs[0]],
  ]);
  for (const file of PEER_FILES) {
    files.set(
      `/onnxruntime/${file}`,
      Bun.file(Bun.resolveSync(`onnxruntime-web/${file}`, import.meta.dirname)),
    );
  }
  for (const model of Object.keys(MODELS[backend])) {
    for (const [name, file] of await filesOfCase(join(cache, model), backend)) {
      files.set(`/${model}/${name}`, file);
    }
  }
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url }) {
      const file = files.get(new URL(url).pathname);
      return file
        ? new Response(file, { headers: { "content-type": file.type } })
        : new Response(null, { status: 404 });
    },
  });
}
