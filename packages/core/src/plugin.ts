// What backends and loaders build on. Applications need only the main entry.

export type {
  Backend,
  Device,
  DeviceBuffer,
  OperandOf,
  Plan,
  PlanRunOptions,
  PreparedSegment,
  Segment,
  StartOptions,
} from "./backends/contract.ts";
export { assignOffsets } from "./backends/offsets.ts";
export { check, messageOf, printable, quote, throwIfAborted } from "./errors.ts";
export { nextTask } from "./execution/run-control.ts";
export { broadcastView } from "./geometry/broadcast.ts";
export { type ConvGeometry, convGeometry, convTransposeGeometry } from "./geometry/convolution.ts";
export { einsumGeometry, isNeededAfter } from "./geometry/einsum.ts";
export { matMulGeometry } from "./geometry/matmul.ts";
export { padGeometry, padSource } from "./geometry/pad.ts";
export {
  matrixScaleDims,
  packedProductGeometry,
  type ScaleGeometry,
  scaleGeometry,
} from "./geometry/quantisation.ts";
export {
  GRU_ACTIVATIONS,
  LSTM_ACTIVATIONS,
  type RecurrentActivation,
  type RecurrentAttributes,
  RNN_ACTIVATIONS,
  recurrentActivations,
  recurrentGeometry,
} from "./geometry/recurrent.ts";
export { reducedAxes } from "./geometry/reduce.ts";
export {
  type ResizeTable,
  type ResizeTap,
  resizeGeometry,
  resizeTable,
  resizeTaps,
} from "./geometry/resize.ts";
export {
  denseView,
  narrowView,
  resolvePermutation,
  sliceView,
  tileView,
  transposeView,
} from "./geometry/views.ts";
export { type WindowAxis, windowGeometry } from "./geometry/window.ts";
export { blameNode, describeInput, describeType } from "./graph/describe.ts";
export type { InputSpec, InputsOf } from "./graph/inputs.ts";
export {
  isA,
  type NodeOf,
  type Operand,
  type Operator,
  type TypedOperator,
} from "./graph/operator.ts";
export { MAX_NESTING } from "./graph/order.ts";
export { isParameter, isUsed, type Node, type Value } from "./graph/typed-graph.ts";
export { cast } from "./tensor/cast.ts";
export {
  byteLengthOf,
  DATA_TYPES,
  dataTypeOfCode,
  isBigInteger,
  isDataType,
  isFloat,
} from "./tensor/data-types.ts";
export {
  allAxes,
  type Dims,
  formatDims,
  MAX_RANK,
  resolveAxis,
  resolveIndex,
  sameDims,
  sizeOf,
  stridesOf,
} from "./tensor/dims.ts";
export {
  bytesOf,
  copyOf,
  type Element,
  type Elements,
  elementsOf,
  fromBytes,
  fromElements,
  generate,
  newElements,
  numbersOf,
} from "./tensor/elements.ts";
export { broadcastReader, mapElements, zipElements } from "./tensor/map.ts";
export { checkRoom, footprintOf } from "./tensor/memory.ts";
export { roundHalfToEven } from "./tensor/narrow-floats.ts";
export { readStrided, type Strided, walker } from "./tensor/strided.ts";
export { positionOf, valuesOf } from "./tensor/values.ts";
