export type { Batching, ServedModel, ServerOptions } from "./options.ts";
export { createServer, type InferenceServer } from "./server.ts";
