// The models' names, as models/make.py knows them, and the making of those that the cache lacks.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Options, UsageError } from "./options.ts";

export const ZOO = [
  ...["squeezenet", "mobilenet-v2", "efficientnet-b0", "resnet-50", "vit-tiny"],
  ...["minilm", "minilm-int8", "clip-text", "flow-map"],
];
export const HUB = ["all-minilm", "all-minilm-int8"];
export const DECODERS = ["distilgpt2", "distilgpt2-int8", "distilgpt2-q4"];

export const CHILD_ENVIRONMENT = { ...process.env, ORT_DISABLE_TELEMETRY: "1", NO_COLOR: "1" };

const PACKAGES = ["torch", "torchvision", "transformers", "onnx", "onnxruntime"];
const ADVICE = `Name one with --python or SARDONYX_PYTHON, or create one where the benchmark looks for it:

  micromamba create -y -p ./.cache/python -c conda-forge python=3.12 onnx=1.21 'onnxruntime=1.24=*cpu*' \\
    pytorch-cpu=2.10 'torchvision=0.25=cpu*' transformers=5.17

or

  python3 -m venv .cache/python && .cache/python/bin/pip install ${PACKAGES.join(" ")}`;

export function checkPython(python: string): void {
  const script = `import importlib.util as u; print(*(p for p in ${JSON.stringify(PACKAGES)} if not u.find_spec(p)))`;
  const { status, stdout } = spawnSync(python, ["-c", script], { encoding: "utf8" });
  if (status === 0 && stdout.trim() === "") return;
  const fault = status === 0 ? `lacks ${stdout.trim()}` : "does not run";
  throw new UsageError(
    `Making the models needs a Python with ${PACKAGES.join(", ")}; "${python}" ${fault}.\n${ADVICE}`,
  );
}

export function hasModel(cache: string, name: string): boolean {
  return existsSync(join(cache, name, "data.json"));
}

/**
 * Makes what it can. A model that cannot be made, as without a network, fails only its own
 * measurements.
 */
export function makeMissingModels({ cache, python }: Options, names: readonly string[]): void {
  const missing = [...new Set(names)].filter((name) => !hasModel(cache, name));
  if (missing.length === 0) return;
  checkPython(python);
  const script = join(import.meta.dirname, "models/make.py");
  // Standard output is kept for the report.
  spawnSync(python, [script, cache, ...missing], {
    env: CHILD_ENVIRONMENT,
    stdio: ["ignore", 2, 2],
  });
}

/**
 * Installs a package folder that the workspace leaves out. If that fails, so do only the
 * measurements that need it.
 */
export function installPeer(folder: string, ...flags: string[]): void {
  const args = ["install", "--frozen-lockfile", "--ignore-scripts", "--silent", ...flags];
  spawnSync(process.execPath, args, { cwd: folder, stdio: ["ignore", 2, 2] });
}
