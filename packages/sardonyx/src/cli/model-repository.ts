// Finds the models that `serve` is pointed at, and names them.

import { stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { quote } from "@sardonyx/core/plugin";
import { invalid } from "../invalid.ts";
import { describeSource } from "./downloads.ts";
import { listFolder } from "./files.ts";

export interface FoundModel {
  readonly name: string;
  readonly version?: string;
  /** A path or a URL. */
  readonly source: string;
}

const MODEL_FILE = "model.onnx";
const EXTENSION = /\.onnx$/i;
const VERSION = /^\d+$/;

/**
 * Hidden entries hold other things, such as the second copy of each file in a Kubernetes volume.
 */
function isVisible(name: string): boolean {
  return !name.startsWith(".");
}

/**
 * For Triton, a model with external data is a folder named model.onnx, with the model's own file
 * inside.
 */
async function findModelFile(folder: string): Promise<string | undefined> {
  const { files, folders } = await listFolder(folder);
  if (files.includes(MODEL_FILE)) return join(folder, MODEL_FILE);
  return folders.includes(MODEL_FILE) ? findModelFile(join(folder, MODEL_FILE)) : undefined;
}

/**
 * The model that is named after a folder: its `N/model.onnx` for each version N, or else its
 * `model.onnx`.
 */
async function findVersions(folder: string): Promise<FoundModel[]> {
  const name = basename(resolve(folder));
  const { files, folders } = await listFolder(folder);
  const found: FoundModel[] = [];
  for (const version of folders.filter((candidate) => VERSION.test(candidate))) {
    const source = await findModelFile(join(folder, version));
    if (source) found.push({ name, version, source });
  }
  return found.length === 0 && files.includes(MODEL_FILE)
    ? [{ name, source: join(folder, MODEL_FILE) }]
    : found;
}

async function findInFolder(folder: string): Promise<FoundModel[]> {
  const { files, folders } = await listFolder(folder);
  const found = await findVersions(folder);
  for (const file of files.filter(isVisible)) {
    if (EXTENSION.test(file) && file !== MODEL_FILE) {
      found.push({ name: file.replace(EXTENSION, ""), source: join(folder, file) });
    }
  }
  const taken = new Set(found.map(({ source }) => source));
  // The root of a volume has a "lost+found" that only its owner may list.
  for (const child of folders.filter((name) => isVisible(name) && name !== "lost+found")) {
    found.push(
      ...(await findVersions(join(folder, child))).filter(({ source }) => !taken.has(source)),
    );
  }
  if (found.length > 0) return found;
  throw invalid(`There is no NAME.onnx, NAME/model.onnx or NAME/1/model.onnx in ${quote(folder)}.`);
}

export async function findModels(source: string): Promise<FoundModel[]> {
  const status = await stat(source).catch(() => undefined);
  if (status?.isDirectory()) return findInFolder(source);
  return [{ name: basename(describeSource(source)).replace(EXTENSION, ""), source }];
}
