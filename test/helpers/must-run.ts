// What each backend must run with no fallback: everything, but for what is named here. "simd" is
// wasm and native.
import { readFileSync } from "node:fs";

/**
 * The cases of the kernel specification that a backend declines. `bun run declined` writes it from
 * their `supports`.
 */
const RECORD = new URL("../../packages/kernel-spec/declined.txt", import.meta.url);

/** The families of random models whose operators a backend has no kernels for. */
export const FAMILIES_LEFT = {
  simd: [],
  webgpu: ["counted", "forest", "roiAlign", "deformConv", "suppression", "fourier", "unpooling"],
  webgl: [
    "topK",
    "recurrence",
    "dynamicMatMul",
    "dynamicQuantise",
    "matMulInteger",
    "largeMatMulInteger",
    "qLinearMatMul",
    "integerConv",
    "blockProduct",
    "integerBlockProduct",
    "blockEmbedding",
    "experts",
    "linearAttention",
    "scatter",
    "slices",
    "runningSum",
    "counted",
    "forest",
    "gridSample",
    "roiAlign",
    "deformConv",
    "suppression",
    "fourier",
    "narrowConv",
    "narrowPooling",
    "unpooling",
  ],
};

/** These families draw types that simd leaves to cpu, so there it must run only float32. */
const OF_MANY_TYPES = [
  "arithmetic",
  "unaryMaths",
  "where",
  "reduction",
  "argExtreme",
  "gather",
  "pad",
  "resize",
  "views",
];

const nameOfCase = ({ domain, operator, title }) =>
  `${domain ? `${domain}.` : ""}${operator} ${title}`;

function recordedFor(backend) {
  const rows = readFileSync(RECORD, "utf8")
    .split("\n")
    .map((line) => line.split(" | "));
  return new Set(
    rows.filter(([backends]) => backends.split(" ").includes(backend)).map(([, name]) => name),
  );
}

/** Those results of `runSpec` that failed, or were declined and are not on record. */
export function faultyCases(backend, results) {
  const recorded = recordedFor(backend);
  const isExcused = (result) => result.status === "declined" && recorded.has(nameOfCase(result));
  return results.filter((result) => result.status !== "passed" && !isExcused(result));
}

/** Those of the models that `compareBackends` returns which the backend should have taken. */
export function wronglyDeclined(backend, family, models) {
  if (FAMILIES_LEFT[backend].includes(family)) return [];
  if (backend !== "simd") return models.filter(({ message }) => !message.includes("float64"));
  // A cast may end in any type.
  if (family === "casts") return [];
  const isOwn = OF_MANY_TYPES.includes(family)
    ? (type) => type === "float32"
    : (type) => type !== "uint64";
  return models.filter(({ types }) => types.every(isOwn));
}
