export { einsumGeometry, isNeededAfter } from "../geometry/einsum.ts";
