/** Longer than the loader waits for the Hub before it uses a kept copy. */
const PATIENCE_MILLISECONDS = 15_000;

/**
 * Waits for `work`, and tells `onStall` when it falls silent and when it goes on. `work` calls
 * `alive` as it advances.
 */
export async function watchForStall<Result>(
  work: (alive: () => void) => Promise<Result>,
  onStall: (isStalled: boolean) => void,
): Promise<Result> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isOver = false;

  function alive(): void {
    if (isOver) return;
    clearTimeout(timer);
    timer = setTimeout(() => onStall(true), PATIENCE_MILLISECONDS);
    onStall(false);
  }

  alive();
  try {
    return await work(alive);
  } finally {
    isOver = true;
    clearTimeout(timer);
    onStall(false);
  }
}
