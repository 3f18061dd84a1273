export { matrixScaleDims, packedProductGeometry, type ScaleGeometry, scaleGeometry } from "../geometry/quantisation.ts";
