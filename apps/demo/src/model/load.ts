// Reads a model from the visitor's files.
import { SardonyxError } from "@sardonyx/core";
import { loadModel, type Model } from "@sardonyx/onnx-loader";
// No package says which files a model names without reading them.
import { tensorsOf } from "../../../../packages/onnx-loader/src/proto/walk.ts";
import type { ModelFiles } from "./files.ts";

/** The files that a model names, and cannot be read without. */
export interface Needs {
  readonly locations: readonly string[];
}

async function externalLocations(model: Blob): Promise<string[]> {
  const { decodeModelProto } = await import("@sardonyx/onnx-loader/proto");
  const proto = decodeModelProto(new Uint8Array(await model.arrayBuffer()));
  const entries = tensorsOf(proto).flatMap(({ externalData }) => externalData);
  return [
    ...new Set(entries.flatMap(({ key, value }) => (key === "location" && value ? [value] : []))),
  ];
}

async function loadOnnx({ main, named }: ModelFiles): Promise<Model | Needs> {
  try {
    return await loadModel(main.data, {
      externalData: [...named].map(([path, { data }]) => ({ path, data })),
    });
  } catch (error) {
    const mayLackFiles =
      named.size === 0 && error instanceof SardonyxError && error.code === "LOAD_FAILED";
    const locations = mayLackFiles ? await externalLocations(main.data) : [];
    if (locations.length === 0) throw error;
    return { locations };
  }
}

export async function load(
  files: ModelFiles,
  onWarning: (message: string) => void,
): Promise<Model | Needs> {
  const { main, weights, named } = files;
  if (!weights) return loadOnnx(files);
  const [tree] = named.values();
  const treeLocation = /^\s*tree\s*=\s*(\S+)/m.exec(await main.data.text())?.[1];
  if (treeLocation && !tree) return { locations: [treeLocation] };
  const { loadDarknet } = await import("@sardonyx/darknet-loader");
  return loadDarknet(main.data, weights.data, { onWarning, tree: tree?.data });
}
