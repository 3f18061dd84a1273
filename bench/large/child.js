// Creates a session while a timer ticks, runs it once, and prints what it saw. Its input is a
// `LargeModel`, as JSON.
import { readFileSync } from "node:fs";
import { InferenceSession, Tensor } from "sardonyx";

const TICK_MILLISECONDS = 5;

const { path, input, expected } = JSON.parse(readFileSync(process.argv[2], "utf8"));

let lateness = 0;
let lastTick = performance.now();
function tick() {
  lateness = Math.max(lateness, performance.now() - lastTick - TICK_MILLISECONDS);
  lastTick = performance.now();
}

const timer = setInterval(tick, TICK_MILLISECONDS);
const start = performance.now();
const session = await InferenceSession.create(path, { backends: ["native"] });
const milliseconds = performance.now() - start;
tick();
clearInterval(timer);

const [{ data }] = Object.values(
  await session.run({ x0: new Tensor("float32", input, [1, input.length]) }),
);
const error = Math.max(...expected.map((value, index) => Math.abs(value - data[index])));
const peakBytes = 1024 * /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1];
await session.release();
console.log(
  JSON.stringify({
    milliseconds,
    lateness,
    error,
    peakBytes,
    releasedBytes: process.memoryUsage.rss(),
  }),
);
