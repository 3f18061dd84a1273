import { expect } from "bun:test";

const DEATH = /^BACKEND_FAILED: A worker thread died/;
const unchanged = (hasWorkers) => ({ outcomes: ["same"], hasWorkers });

/**
 * A title, a scenario of fixtures/thread-scenarios.js with its arguments, and what that must
 * resolve to.
 */
export const THREAD_PROMISES = [
  ["one thread needs no worker", ["compute", 1], unchanged(false)],
  ["two threads give the bits that one does", ["compute", 2], unchanged(true)],
  ["three threads give the bits that one does", ["compute", 3], unchanged(true)],
  [
    "a worker that cannot start means fewer threads",
    ["compute", 3, "cannot start"],
    unchanged(false),
  ],
  [
    "a worker that dies as it starts means fewer threads",
    ["compute", 3, "dies at once"],
    unchanged(true),
  ],
  ["a worker that is killed between runs means fewer threads", ["killBetweenRuns"], ["same"]],
  [
    "a worker that dies at work is a clear error, and later runs are right",
    ["dieAtWork"],
    { outcome: expect.stringMatching(DEATH), later: ["same"] },
  ],
  ["the event loop turns during a long run on one thread", ["tickDuringRun", 1], "ABORTED"],
  ["the event loop turns during a long run on two threads", ["tickDuringRun", 2], "ABORTED"],
];
