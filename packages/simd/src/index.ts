export type { Host } from "./host.ts";
export { HostPool } from "./host-pool.ts";
export { supportsNode } from "./lowering/table.ts";
export { SIMD_OPERATORS } from "./operators.ts";
export { chooseThreads, MOST_THREADS } from "./threads.ts";
