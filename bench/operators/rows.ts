import type { Row } from "./row.ts";
import { classical } from "./rows/classical.ts";
import { elementwise } from "./rows/elementwise.ts";
import { indexing } from "./rows/indexing.ts";
import { movement } from "./rows/movement.ts";
import { products } from "./rows/products.ts";
import { reductions } from "./rows/reductions.ts";
import { sampling } from "./rows/sampling.ts";
import { sequences } from "./rows/sequences.ts";
import { windows } from "./rows/windows.ts";

export const ROWS: readonly Row[] = [
  ...elementwise,
  ...movement,
  ...indexing,
  ...reductions,
  ...windows,
  ...sampling,
  ...products,
  ...sequences,
  ...classical,
];
