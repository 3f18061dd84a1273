export { createDevice } from "./device.ts";
export type { Host } from "./host.ts";
export { supportsNode } from "./lowering/table.ts";
