/** Names with less than this only look alike by chance. */
const LEAST_LIKENESS = 0.4;

function letterPairsOf(name: string): string[] {
  const letters = ` ${name.toLowerCase()} `;
  return Array.from(letters.slice(1), (letter, index) => letters[index] + letter);
}

/**
 * The Dice coefficient, from 0 to 1. Unlike an edit distance, it finds "threads" in
 * "intraOpNumThreads".
 */
function likeness(a: string, b: string): number {
  const [pairsOfA, pairsOfB] = [a, b].map(letterPairsOf);
  const shared = pairsOfA.filter((pair) => pairsOfB.includes(pair));
  return (2 * shared.length) / (pairsOfA.length + pairsOfB.length);
}

/** The known option that an unknown one may stand for, if any. */
export function nearestOption(unknown: string, known: readonly string[]): string | undefined {
  // onnxruntime and Transformers.js have words of their own for backends.
  const meant = /provider|device/i.test(unknown) ? "backends" : unknown;
  const [nearest] = known.toSorted((a, b) => likeness(meant, b) - likeness(meant, a));
  return likeness(meant, nearest) >= LEAST_LIKENESS ? nearest : undefined;
}
