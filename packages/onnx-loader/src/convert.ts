export type { ConversionReport } from "./conversion/context.ts";
export { CONVERSION_NAMES, type ConversionName } from "./conversion/conversions.ts";
export { type ConversionOptions, convertTypes } from "./conversion/convert-types.ts";
