import { check } from "../errors.ts";
import { denseView, reverseView, transposeView } from "../geometry/views.ts";
import { graph, int, ints, maybe } from "../graph/attributes.ts";
import { type ControlContext, dimsOf, type RunValue } from "../graph/control-flow.ts";
import type { Graph, ValueInfo } from "../graph/graph.ts";
import { BOOL, optional, variadic } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { type Fact, isUsed } from "../graph/typed-graph.ts";
import { isDataType } from "../tensor/data-types.ts";
import { allAxes, commonDims, type Dims, differ, resolveAxis, UNKNOWN } from "../tensor/dims.ts";
import { narrow, withNewAxis, withoutAxis } from "../tensor/parts.ts";
import { readStrided } from "../tensor/strided.ts";
import { Tensor } from "../tensor/tensor.ts";
import { checkSingle, plainTypeOf } from "./containers.ts";
import { carriedFacts, emptyScanOutput, resultTypes } from "./iteration.ts";

/** The step number and the condition are scalars, unless the body declares them as vectors. */
function counterDims({ inputs }: Graph): Dims[] {
  return [0, 1].map((index) => (inputs[index]?.dims?.length === 1 ? [1] : []));
}

/** A body may take as optional what starts as a plain value. */
function asDeclared(fact: Fact, declared: ValueInfo | undefined): Fact {
  return declared?.type === `optional<${fact.type}>`
    ? { type: declared.type, dims: undefined }
    : fact;
}

async function readSingle(
  read: ControlContext["read"],
  value: RunValue | undefined,
  name: string,
): Promise<number | undefined> {
  if (!value) return undefined;
  const tensor = (await read(value)) as Tensor;
  checkSingle(tensor, name);
  return Number(tensor.data[0]);
}

function checkPresent(values: readonly RunValue[], takers: readonly Fact[]): void {
  const index = values.findIndex(
    (value, at) => value === null && takers[at].type === plainTypeOf(takers[at].type),
  );
  check(
    index < 0,
    () => `carried value ${index} is an empty optional, where a ${takers[index].type} is needed`,
  );
}

function turnNumbers(first: number, count: number, dims: Dims): Tensor {
  const numbers = new BigInt64Array(count);
  for (let index = 0; index < count; index++) numbers[index] = BigInt(first + index);
  return new Tensor("int64", numbers, [count, ...dims]);
}

export const Loop = defineOperator("Loop", {
  attributes: { body: graph() },
  inputs: [optional("M", ["int64"]), optional("cond", BOOL), variadic("v_initial", "any value")],
  outputs: Number.POSITIVE_INFINITY,
  bodyInputs([, , ...initial], { body }, results) {
    const [stepDims, conditionDims] = counterDims(body);
    const carried = carriedFacts(initial, results?.slice(1)).map((fact, at) =>
      asDeclared(fact, body.inputs[2 + at]),
    );
    return [{ type: "int64", dims: stepDims }, { type: "bool", dims: conditionDims }, ...carried];
  },
  types([, , ...initial], _, { bodies }) {
    const [condition, ...results] = bodies.body.outputs;
    check(condition?.type === "bool", "the first output of its body must be a bool condition");
    return resultTypes(initial, results);
  },
  looseShapes([tripCount, condition, ...initial], _, { bodies }) {
    checkSingle(tripCount, "the trip count");
    checkSingle(condition, "the condition");
    return bodies.body.outputs.slice(1).map(({ dims }, index) => {
      return index < initial.length
        ? commonDims([initial[index].dims, dims])
        : dims && [UNKNOWN, ...dims];
    });
  },
  async control([tripCount, condition, ...initial], { body }, { node, read, iterate, predict }) {
    const { inputs, outputs } = node.bodies.body;
    const [stepDims, conditionDims] = counterDims(body);
    const mostTurns =
      (await readSingle(read, tripCount, "the trip count")) ?? Number.POSITIVE_INFINITY;
    const goesOn = (await readSingle(read, condition, "the condition")) ?? 1;
    const {
      turns,
      carried: [, ...carried],
      scans,
    } = await iterate("body", {
      inputs: [
        { slices: (first, count) => turnNumbers(first, count, stepDims) },
        { initial: new Tensor("bool", [goesOn], conditionDims) },
        ...initial.map((value) => ({ initial: value })),
      ],
      mostTurns,
      // A trip count alone overrides the body's condition. With neither input, only that condition
      // can end the loop.
      hasCondition: !tripCount || !!condition,
      conditionDims: isUsed(inputs[1]) ? conditionDims : undefined,
      checkCarried: ([, ...values]) => checkPresent(values, inputs.slice(2)),
    });
    checkPresent(carried, outputs.slice(1));
    const firstScan = 1 + initial.length;
    if (turns > 0 || outputs.length === firstScan) return [...carried, ...scans];

    const predicted = predict("body", [stepDims, conditionDims, ...initial.map(dimsOf)]);
    const empty = (at: number) =>
      emptyScanOutput(outputs[at].type, predicted[at], body.outputs[at], 0);
    return [...carried, ...allAxes(outputs.length).slice(firstScan).map(empty)];
  },
});

/** Scan's inputs: the states, and then the tensors that it walks along. */
function statesAndSources<T>(inputs: readonly T[], sourceCount: number): [T[], T[]] {
  check(
    sourceCount >= 1 && sourceCount <= inputs.length,
    () => `it cannot scan ${sourceCount} of ${inputs.length} inputs`,
  );
  return [inputs.slice(0, -sourceCount), inputs.slice(-sourceCount)];
}

function checkLayout(
  side: string,
  count: number,
  axes?: readonly number[],
  directions?: readonly number[],
): void {
  const haveOneEach = [axes, directions].every((list) => !list || list.length === count);
  check(
    haveOneEach,
    () =>
      `scan_${side}_axes and scan_${side}_directions need one entry for each of ${count} scan ${side}s`,
  );
  check(
    !directions?.some((flag) => flag !== 0 && flag !== 1),
    () => `scan_${side}_directions must be 0 or 1`,
  );
}

function stepCountOf(sources: readonly Fact[], axes: readonly number[] | undefined): number {
  const sizes = sources.map(({ dims }, index) =>
    dims ? dims[resolveAxis(axes?.[index] ?? 0, dims.length)] : UNKNOWN,
  );
  const count = sizes.find((size) => size >= 0) ?? UNKNOWN;
  check(
    !sizes.some((size) => differ(size, count)),
    "its scan inputs must all have the same length",
  );
  return count;
}

/** Moves the axis of the turns, and perhaps reverses it. */
function moveAxis(tensor: Tensor, from: number, to: number, isReversed: boolean): Tensor {
  const rank = tensor.dims.length;
  const [source, target] = [resolveAxis(from, rank), resolveAxis(to, rank)];
  if (source === target && !isReversed) return tensor;
  const view = isReversed ? reverseView(denseView(tensor.dims), source) : denseView(tensor.dims);
  return readStrided(
    tensor,
    transposeView(view, allAxes(rank).toSpliced(source, 1).toSpliced(target, 0, source)),
  );
}

export const Scan = defineOperator("Scan", {
  attributes: {
    body: graph(),
    num_scan_inputs: int(),
    scan_input_axes: maybe(ints()),
    scan_input_directions: maybe(ints()),
    scan_output_axes: maybe(ints()),
    scan_output_directions: maybe(ints()),
  },
  inputs: [variadic("initial_state_and_scan_inputs", "any value")],
  outputs: Number.POSITIVE_INFINITY,
  bodyInputs(inputs, { num_scan_inputs, scan_input_axes }, results) {
    const [states, sources] = statesAndSources(inputs, num_scan_inputs);
    const slices = sources.map(({ type, dims }, index) => {
      const axis = scan_input_axes?.[index] ?? 0;
      // A wrong axis is for the shape rule to report, since this node may be in a branch that is
      // never taken.
      return { type, dims: dims?.at(axis) === undefined ? undefined : withoutAxis(dims, axis) };
    });
    return [...carriedFacts(states, results), ...slices];
  },
  types(inputs, attributes, { bodies }) {
    check(
      inputs.every(({ type }) => isDataType(type)),
      "its inputs must be tensors",
    );
    const [states, sources] = statesAndSources(inputs, attributes.num_scan_inputs);
    const types = resultTypes(states, bodies.body.outputs);
    checkLayout(
      "input",
      sources.length,
      attributes.scan_input_axes,
      attributes.scan_input_directions,
    );
    checkLayout(
      "output",
      types.length - states.length,
      attributes.scan_output_axes,
      attributes.scan_output_directions,
    );
    return types;
  },
  looseShapes(inputs, { num_scan_inputs, scan_input_axes, scan_output_axes }, { bodies }) {
    const [states, sources] = statesAndSources(inputs, num_scan_inputs);
    const stepCount = stepCountOf(sources, scan_input_axes);
    return bodies.body.outputs.map(({ dims }, index) => {
      if (index < states.length) return commonDims([states[index].dims, dims]);
      return dims && withNewAxis(dims, scan_output_axes?.[index - states.length] ?? 0, stepCount);
    });
  },
  async control(inputs, attributes, { node, read, iterate, predict }) {
    const { scan_input_axes, scan_input_directions, scan_output_axes, scan_output_directions } =
      attributes;
    const { outputs } = node.bodies.body;
    const [initial, handles] = statesAndSources(inputs, attributes.num_scan_inputs);
    const given: Tensor[] = [];
    for (const handle of handles) given.push((await read(handle)) as Tensor);
    const mostTurns = stepCountOf(given, scan_input_axes);
    const sources = given.map((source, index) =>
      moveAxis(source, scan_input_axes?.[index] ?? 0, 0, !!scan_input_directions?.[index]),
    );
    const { turns, carried, scans } = await iterate("body", {
      inputs: [
        ...initial.map((value) => ({ initial: value })),
        ...sources.map((source) => ({
          slices: (first: number, count: number) => narrow(source, 0, first, count),
        })),
      ],
      mostTurns,
      hasCondition: false,
    });
    const predicted =
      turns > 0
        ? []
        : predict("body", [...initial.map(dimsOf), ...sources.map(({ dims }) => dims.slice(1))]);
    const stacked = outputs.slice(initial.length).map(({ type }, index) => {
      const [at, axis] = [initial.length + index, scan_output_axes?.[index] ?? 0];
      if (turns === 0) {
        return emptyScanOutput(type, predicted[at], attributes.body.outputs[at], axis);
      }
      return moveAxis(scans[index], 0, axis, !!scan_output_directions?.[index]);
    });
    return [...carried, ...stacked];
  },
});
