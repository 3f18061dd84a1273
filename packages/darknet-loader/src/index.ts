export { darknetToOnnx, loadDarknet } from "./load.ts";
export type { DarknetOptions, NmsOptions } from "./options.ts";
