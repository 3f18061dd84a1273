export const MOST_THREADS = 64;

function countCores(): number {
  const os = globalThis.process?.getBuiltinModule?.("node:os");
  return globalThis.navigator?.hardwareConcurrency ?? os?.availableParallelism() ?? 1;
}

/**
 * Beyond four cores, half are usually hyperthreads or slow ones, and the application needs some
 * too.
 */
function defaultThreads(): number {
  const cores = countCores();
  return Math.min(Math.max(Math.min(cores, 4), Math.ceil(cores / 2)), 8);
}

/** How many threads compute, given the session's option. */
export function chooseThreads(wanted: number | undefined): number {
  return Math.min(wanted ?? defaultThreads(), MOST_THREADS);
}
