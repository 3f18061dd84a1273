// The models in their number formats, and how near to onnxruntime-node's answers each must be.
import { TASKS } from "./tasks.js";

/**
 * An activation that quantises the other way moves every later value, so no two runtimes agree
 * closely on q8.
 */
const TOLERANCES = { fp32: 1e-4, q8: 5e-2 };

/**
 * `alike` is how many of the labels, words or dims must be the same, from the first on. Left out:
 * all.
 */
const EXCEPTIONS = {
  // The runtimes drift apart, onnxruntime-web from onnxruntime-node too.
  "distilgpt2:q8": { alike: 3 },
  // A phoneme's duration may round the other way.
  "kokoro:q8": { alike: 1 },
  "kokoro:fp32": { tolerance: 5e-3 },
};

const labels = Object.keys(TASKS).flatMap((name) => [
  `${name}:fp32`,
  ...(name === "piper" ? [] : [`${name}:q8`]),
]);

export const CASES = Object.fromEntries(
  labels.map((label) => {
    const [name, dtype] = label.split(":");
    return [label, { name, dtype, tolerance: TOLERANCES[dtype], ...EXCEPTIONS[label] }];
  }),
);

function largestDifference(actual, expected) {
  return expected.reduce(
    (most, value, index) => Math.max(most, Math.abs((actual[index] ?? Number.NaN) - value)),
    0,
  );
}

/** Returns a few words on the difference, and a fault if that is too large. */
export function judge({ tolerance, alike = Number.POSITIVE_INFINITY }, actual, expected) {
  const longer = actual.exact.length > expected.exact.length ? actual.exact : expected.exact;
  const firstUnlike = longer.findIndex((_, index) => actual.exact[index] !== expected.exact[index]);
  const difference = largestDifference(actual.close, expected.close);
  const parts = [
    firstUnlike >= 0 && (typeof longer[0] === "string" ? `from word ${firstUnlike + 1}` : "length"),
    expected.close.length > 0 && difference.toExponential(0),
  ];
  const summary = parts.filter(Boolean).join(", ") || "none";
  if (firstUnlike >= 0 && firstUnlike < alike) {
    return {
      summary,
      fault: `${JSON.stringify(actual.exact)} is not ${JSON.stringify(expected.exact)}`,
    };
  }
  return difference <= tolerance
    ? { summary }
    : { summary, fault: `it is off by ${difference}, and may be by ${tolerance}` };
}
