import { nextTask } from "@sardonyx/core/plugin";

const EAGER_MILLISECONDS = 2;

/**
 * WebGL can only be polled, and its answers change only between tasks. A long wait sleeps, to spare
 * the processor.
 */
export async function waitUntil(isDone: () => boolean): Promise<void> {
  const sleepsFrom = performance.now() + EAGER_MILLISECONDS;
  while (!isDone()) {
    // A hidden tab's timers fire once a second.
    const sleeps = performance.now() > sleepsFrom && !globalThis.document?.hidden;
    if (sleeps) await new Promise((wake) => setTimeout(wake, 1));
    // This also keeps the timers from nesting, which would stretch them to 4 ms.
    await nextTask();
  }
}
