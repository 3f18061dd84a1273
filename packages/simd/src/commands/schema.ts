// The commands that TypeScript writes and C runs. `scripts/` makes the C structs and their writers
// from them. Strides and sizes count elements.
import { struct } from "./layout.ts";
import { elementwise } from "./schema/elementwise.ts";
import { indexing } from "./schema/indexing.ts";
import { products } from "./schema/products.ts";
import { rows } from "./schema/rows.ts";
import { sequences } from "./schema/sequences.ts";
import { windows } from "./schema/windows.ts";

export const COMMANDS = {
  ...elementwise,
  ...products,
  ...sequences,
  ...windows,
  ...rows,
  ...indexing,
} as const;

export type CommandName = keyof typeof COMMANDS;

/** Comes before each command. It runs the tiles from `first_tile` up to `end_tile`. */
export const HEADER = struct("Header", {
  kernel: "int",
  bytes: "int",
  first_tile: "int",
  end_tile: "int",
});
