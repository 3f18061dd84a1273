export {
  type CompareOptions,
  compareBackends,
  type DeclinedModel,
} from "./random/compare-backends.ts";
export { FAMILY_NAMES, type FamilyName } from "./random/families.ts";
