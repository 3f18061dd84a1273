import { join } from "node:path";
import { decodeModelProto, encodeModelProto, makeValueInfo } from "@sardonyx/onnx-loader/proto";
import type { Server } from "bun";

/** onnxruntime-web's WebGL refuses symbolic sizes, so the batch is declared to be 1. */
async function withFixedBatch(path: string): Promise<Uint8Array> {
  const proto = decodeModelProto(await Bun.file(path).bytes());
  const { graph } = proto;
  graph.input = [makeValueInfo(`${graph.input[0].name}`, "float32", [1, 3, 224, 224])];
  graph.output = [makeValueInfo(`${graph.output[0].name}`, "float32", [1, 1000])];
  return encodeModelProto(proto);
}

/** Serves the page, and each model with its first data set, to this machine alone. */
export async function servePage(cache: string, models: readonly string[]): Promise<Server<undefined>> {
  const here = (file: string) => join(import.meta.dirname, file);
  const { outputs } = await Bun.build({ entrypoints: [here("page.ts")], target: "browser" });
  const files = new Map<string, Blob>([
    ["/", Bun.file(here("index.html"))],
    ["/page.js", outputs[0]],
  ]);
  for (const model of models) {
    const bytes = await withFixedBatch(join(cache, model, "model.onnx"));
    files.set(`/${model}/model.onnx`, new Blob([bytes as BlobPart]));
    for (const file of ["input_0.pb", "output_0.pb"]) {
      files.set(`/${model}/${file}`, Bun.file(join(cache, model, "test_data_set_0", file)));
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
