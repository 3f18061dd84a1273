import { check } from "../errors.ts";
import { dataType, flag, graph, int } from "../graph/attributes.ts";
import { ANY_TENSOR, INDEX, input, optional, variadic } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { itemTypeOf } from "../tensor/data-types.ts";
import { allAxes, commonDims, resolveAxis, UNKNOWN, withSize } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import { checkRoom } from "../tensor/memory.ts";
import { concatenate, narrow, stack, withNewAxis, withoutAxis } from "../tensor/parts.ts";
import { type HostValue, Tensor } from "../tensor/tensor.ts";
import {
  checkSingle,
  footprintOfItems,
  ITEM_OVERHEAD_BYTES,
  isSequence,
  itemDimsIn,
  itemTypeIn,
} from "./containers.ts";

const sequence = input("input_sequence", "any value");

/** Resolves a position from `-length` to `last`. Without one, it is the last. */
function positionIn(length: number, given: HostValue | undefined, last = length - 1): number {
  checkSingle(given as Tensor | undefined, "the position");
  const position = given ? Number((given as Tensor).data[0]) : last;
  check(
    position >= -length && position <= last,
    () => `position ${position} is out of range for a sequence of ${length}`,
  );
  return position < 0 ? position + length : position;
}

/** Remembered, so that a Loop that builds a sequence does not measure all of it at every step. */
const footprints = new WeakMap<HostValue[], number>();

/** `items` with more tensors at `position`, if there is room for them. */
function inserted(
  items: HostValue[],
  position: number,
  added: HostValue[],
  memoryLimit: number,
): HostValue[] {
  const bytes = (footprints.get(items) ?? footprintOfItems(items)) + footprintOfItems(added);
  checkRoom(bytes, memoryLimit, () => `a sequence of ${items.length + added.length} tensors`);
  const longer = items.slice(0, position).concat(added, items.slice(position));
  footprints.set(longer, bytes);
  return longer;
}

export const SequenceEmpty = defineOperator("SequenceEmpty", {
  attributes: { dtype: dataType("float32") },
  inputs: [],
  types: (_, { dtype }) => [`sequence<${dtype}>`],
  run: () => [[]],
});

export const SequenceConstruct = defineOperator("SequenceConstruct", {
  inputs: [variadic("inputs", ANY_TENSOR)],
  types: ([first]) => [`sequence<${first.type}>`],
  itemDims: (items) => commonDims(items.map(({ dims }) => dims)),
  run: (items, _, { memoryLimit }) => [inserted([], 0, [...items], memoryLimit)],
});

export const SequenceLength = defineOperator("SequenceLength", {
  inputs: [sequence],
  types([items]) {
    itemTypeIn(items);
    return ["int64"];
  },
  looseShapes: () => [[]],
  run: ([items]) => [new Tensor("int64", [(items as HostValue[]).length], [])],
});

export const SequenceAt = defineOperator("SequenceAt", {
  inputs: [sequence, input("position", INDEX)],
  types: ([items]) => [itemTypeIn(items)],
  looseShapes: (_, __, { inputs }) => [itemDimsIn(inputs[0])],
  run([given, position]) {
    const items = given as HostValue[];
    return [items[positionIn(items.length, position)]];
  },
});

export const SequenceInsert = defineOperator("SequenceInsert", {
  inputs: [sequence, input("tensor", ANY_TENSOR), optional("position", INDEX)],
  types([items, tensor]) {
    check(
      itemTypeIn(items) === tensor.type,
      "the tensor must have the type of the sequence's items",
    );
    return [items.type];
  },
  run([given, tensor, position], _, { memoryLimit }) {
    const items = given as HostValue[];
    return [
      inserted(items, positionIn(items.length, position, items.length), [tensor], memoryLimit),
    ];
  },
});

export const SequenceErase = defineOperator("SequenceErase", {
  inputs: [sequence, optional("position", INDEX)],
  types: ([items]) => [`sequence<${itemTypeIn(items)}>`],
  run([given, position]) {
    const items = given as HostValue[];
    return [items.toSpliced(positionIn(items.length, position), 1)];
  },
});

/** An empty tensor can have an axis of any size, at no cost until it is split. */
const MOST_EMPTY_PARTS = 2 ** 20;

function partSizes(
  x: Tensor,
  axis: number,
  split: Tensor | undefined,
  memoryLimit: number,
): number[] {
  const size = x.dims[resolveAxis(axis, x.dims.length)];
  const sizes = split ? numbersOf(split) : [1];
  if (split?.dims.length) {
    check(split.dims.length === 1, "split must be a scalar or a vector");
    check(!sizes.some((part) => part < 0), "split must not be negative");
    const total = sizes.reduce((sum, part) => sum + part, 0);
    check(total === size, () => `the parts add up to ${total}, but the axis has size ${size}`);
    return sizes;
  }
  const [part] = sizes;
  check(part > 0, "a scalar split must be positive");
  const count = Math.ceil(size / part);
  check(
    x.size > 0 || count <= MOST_EMPTY_PARTS,
    () => `an empty tensor cannot be split into ${count} parts`,
  );
  checkRoom(count * ITEM_OVERHEAD_BYTES, memoryLimit, () => `a sequence of ${count} tensors`);
  return allAxes(count).map((index) => Math.min(part, size - index * part));
}

export const SplitToSequence = defineOperator("SplitToSequence", {
  attributes: { axis: int(0), keepdims: flag(true) },
  inputs: [input("input", ANY_TENSOR), optional("split", INDEX)],
  types: ([x]) => [`sequence<${x.type}>`],
  itemDims([{ dims }, split], { axis, keepdims }) {
    if (!dims) return undefined;
    if (!split && !keepdims) return withoutAxis(dims, axis);
    return withSize(dims, resolveAxis(axis, dims.length), split ? UNKNOWN : 1);
  },
  run([given, split], { axis, keepdims }, { memoryLimit }) {
    const x = given as Tensor;
    let end = 0;
    const parts = partSizes(x, axis, split as Tensor | undefined, memoryLimit).map((size) => {
      end += size;
      return narrow(x, axis, end - size, size);
    });
    return [
      split || keepdims ? parts : parts.map((part) => part.reshape(withoutAxis(x.dims, axis))),
    ];
  },
});

export const ConcatFromSequence = defineOperator("ConcatFromSequence", {
  attributes: { axis: int(), new_axis: flag(false) },
  inputs: [sequence],
  types([items]) {
    check(!itemTypeIn(items).includes("<"), "the sequence must hold tensors");
    return [itemTypeIn(items)];
  },
  looseShapes(_, { axis, new_axis }, { inputs }) {
    const dims = itemDimsIn(inputs[0]);
    if (!dims) return [];
    return [
      new_axis
        ? withNewAxis(dims, axis, UNKNOWN)
        : withSize(dims, resolveAxis(axis, dims.length), UNKNOWN),
    ];
  },
  run([given], { axis, new_axis }) {
    const items = given as Tensor[];
    check(items.length > 0, "the sequence is empty, so the result has no shape");
    return [new_axis ? stack(items, axis) : concatenate(items, axis)];
  },
});

export const SequenceMap = defineOperator("SequenceMap", {
  attributes: { body: graph() },
  inputs: [sequence, variadic("additional_inputs", "any value")],
  outputs: Number.POSITIVE_INFINITY,
  bodyInputs(inputs) {
    itemTypeIn(inputs[0]);
    return inputs.map(({ type, dims }) => ({
      type: isSequence(type) ? itemTypeOf(type) : type,
      dims,
    }));
  },
  types: (_, __, { bodies }) => bodies.body.outputs.map(({ type }) => `sequence<${type}>` as const),
  async run(inputs, _, { node, call, memoryLimit }) {
    const { length } = inputs[0] as HostValue[];
    const haveOneLength = inputs.every((given) => !Array.isArray(given) || given.length === length);
    check(haveOneLength, "its sequences must all have the same length");
    const mapped: HostValue[][] = node.outputs.map(() => []);
    let bytes = 0;
    for (let position = 0; position < length; position++) {
      const samples = inputs.map((given) => (Array.isArray(given) ? given[position] : given));
      const results = await call("body", samples);
      bytes += footprintOfItems(results);
      checkRoom(bytes, memoryLimit, () => `the outputs of ${position + 1} steps`);
      for (const [index, list] of mapped.entries()) list.push(results[index]);
    }
    return mapped;
  },
});
