import { check } from "../errors.ts";
import { graph, int, ints, maybe } from "../graph/attributes.ts";
import type { Graph, ValueInfo } from "../graph/graph.ts";
import { BOOL, optional, variadic } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import type { Fact } from "../graph/typed-graph.ts";
import { isDataType } from "../tensor/data-types.ts";
import { allAxes, commonDims, type Dims, differ, resolveAxis, UNKNOWN } from "../tensor/dims.ts";
import { narrow, stack, withNewAxis, withoutAxis } from "../tensor/parts.ts";
import { type HostValue, Tensor } from "../tensor/tensor.ts";
import { checkSingle, plainTypeOf } from "./containers.ts";
import { carriedFacts, emptyScanOutput, Gathered, resultTypes } from "./iteration.ts";

/** The step number and the condition are scalars, unless the body declares them as vectors. */
function counterDims({ inputs }: Graph): Dims[] {
  return [0, 1].map((index) => (inputs[index]?.dims?.length === 1 ? [1] : []));
}

/** A body may take as optional what starts as a plain value. */
function asDeclared(fact: Fact, declared: ValueInfo | undefined): Fact {
  return declared?.type === `optional<${fact.type}>` ? { type: declared.type, dims: undefined } : fact;
}

function singleOf(value: HostValue | undefined, name: string): number | undefined {
  checkSingle(value as Tensor | undefined, name);
  return value ? Number((value as Tensor).data[0]) : undefined;
}

function checkPresent(values: readonly HostValue[], takers: readonly Fact[]): void {
  const index = values.findIndex((value, at) => value === null && takers[at].type === plainTypeOf(takers[at].type));
  check(index < 0, () => `carried value ${index} is an empty optional, where a ${takers[index].type} is needed`);
}

export const Loop = defineOperator("Loop", {
  attributes: { body: graph() },
  inputs: [optional("M", ["int64"]), optional("cond", BOOL), variadic("v_initial", "any value")],
  outputs: Number.POSITIVE_INFINITY,
  bodyInputs([, , ...initial], { body }, results) {
    const [stepDims, conditionDims] = counterDims(body);
    const carried = carriedFacts(initial, results?.slice(1)).map((fact, at) => asDeclared(fact, body.inputs[2 + at]));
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
      return index < initial.length ? commonDims([initial[index].dims, dims]) : dims && [UNKNOWN, ...dims];
    });
  },
  async run([tripCount, condition, ...initial], { body }, { node, call, predict, memoryLimit }) {
    const { inputs, outputs } = node.bodies.body;
    const [stepDims, conditionDims] = counterDims(body);
    const limit = singleOf(tripCount, "the trip count") ?? Number.POSITIVE_INFINITY;
    let goesOn = singleOf(condition, "the condition") ?? 1;
    // A trip count alone overrides the body's condition. With neither input, only that condition can end the loop.
    const isCounted = tripCount && !condition;
    const takers = inputs.slice(2);
    const firstScan = 1 + initial.length;
    const gathered = new Gathered(outputs.length - firstScan, memoryLimit);
    const scans = gathered.lists;
    let carried = initial;
    let step = 0;
    for (; step < limit && (goesOn || isCounted); step++) {
      checkPresent(carried, takers);
      const counters = [new Tensor("int64", [step], stepDims), new Tensor("bool", [goesOn], conditionDims)];
      const results = await call("body", [...counters, ...carried]);
      goesOn = singleOf(results[0], "the body's condition") as number;
      carried = results.slice(1, firstScan);
      gathered.add(results.slice(firstScan), isCounted ? limit : undefined);
    }
    checkPresent(carried, outputs.slice(1));
    if (step > 0 || scans.length === 0) return [...carried, ...scans.map((scan) => stack(scan, 0))];

    const initialDims = initial.map((value) => (value instanceof Tensor ? value.dims : undefined));
    const predicted = predict("body", [stepDims, conditionDims, ...initialDims]);
    const empty = (at: number) => emptyScanOutput(outputs[at].type, predicted[at], body.outputs[at], 0);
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

function checkLayout(side: string, count: number, axes?: readonly number[], directions?: readonly number[]): void {
  const haveOneEach = [axes, directions].every((list) => !list || list.length === count);
  check(
    haveOneEach,
    () => `scan_${side}_axes and scan_${side}_directions need one entry for each of ${count} scan ${side}s`,
  );
  check(!directions?.some((flag) => flag !== 0 && flag !== 1), () => `scan_${side}_directions must be 0 or 1`);
}

function stepCountOf(sources: readonly Fact[], axes: readonly number[] | undefined): number {
  const sizes = sources.map(({ dims }, index) => (dims ? dims[resolveAxis(axes?.[index] ?? 0, dims.length)] : UNKNOWN));
  const count = sizes.find((size) => size >= 0) ?? UNKNOWN;
  check(!sizes.some((size) => differ(size, count)), "its scan inputs must all have the same length");
  return count;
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
      // A wrong axis is for the shape rule to report, since this node may be in a branch that is never taken.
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
    checkLayout("input", sources.length, attributes.scan_input_axes, attributes.scan_input_directions);
    checkLayout("output", types.length - states.length, attributes.scan_output_axes, attributes.scan_output_directions);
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
  async run(inputs, attributes, { node, call, predict, memoryLimit }) {
    const { scan_input_axes, scan_input_directions, scan_output_axes, scan_output_directions } = attributes;
    const { outputs } = node.bodies.body;
    const [initial, sources] = statesAndSources(inputs as readonly Tensor[], attributes.num_scan_inputs);
    const stepCount = stepCountOf(sources, scan_input_axes);
    const sliceDims = sources.map(({ dims }, index) => withoutAxis(dims, scan_input_axes?.[index] ?? 0));
    const gathered = new Gathered(outputs.length - initial.length, memoryLimit);
    let states: HostValue[] = initial;
    for (let step = 0; step < stepCount; step++) {
      const slices = sources.map((source, index) => {
        const position = scan_input_directions?.[index] ? stepCount - 1 - step : step;
        return narrow(source, scan_input_axes?.[index] ?? 0, position, 1).reshape(sliceDims[index]);
      });
      const results = await call("body", [...states, ...slices]);
      states = results.slice(0, initial.length);
      gathered.add(results.slice(initial.length), stepCount);
    }
    const predicted = stepCount > 0 ? [] : predict("body", [...initial.map(({ dims }) => dims), ...sliceDims]);
    const stacked = gathered.lists.map((scan, index) => {
      const [at, axis] = [initial.length + index, scan_output_axes?.[index] ?? 0];
      if (stepCount === 0) return emptyScanOutput(outputs[at].type, predicted[at], attributes.body.outputs[at], axis);
      return stack(scan_output_directions?.[index] ? scan.reverse() : scan, axis);
    });
    return [...states, ...stacked];
  },
});
