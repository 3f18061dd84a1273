export { blockGatherGeometry } from "../geometry/block-gather.ts";
export { matrixScaleDims, packedProductGeometry, type ScaleGeometry, scaleGeometry } from "../geometry/quantisation.ts";
