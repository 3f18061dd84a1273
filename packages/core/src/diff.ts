export { compareValues, type Mismatch, type Tolerance } from "./diff/compare.ts";
export {
  type DiffOptions,
  type DiffReport,
  diffBackends,
  type NodeDifference,
} from "./diff/diff-backends.ts";
