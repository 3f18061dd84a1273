// A program is a graph or a body that is ready to run: a list of stages, with the nodes that core
// runs between them. Where a run wants fewer outputs, or the shapes of its inputs decide an If, it
// runs a smaller copy of the program.

import type { StartedBackend } from "../backends/contract.ts";
import { dimsOf, type RunValue } from "../graph/control-flow.ts";
import { type ChosenBranches, copyGraph } from "../graph/copy.ts";
import { dropDeadNodes, keepOutputs } from "../graph/edit.ts";
import { runsInCore } from "../graph/operator.ts";
import { isParameter, type Node, type TypedGraph, type Value } from "../graph/typed-graph.ts";
import { linkBodyOutputs } from "../lowering/exact-zeros.ts";
import { simplify } from "../rewrites/pipeline.ts";
import { BranchChooser, hasIf } from "./branches.ts";
import { CoreNode } from "./core-node.ts";
import { findLengthNodes } from "./growth.ts";
import { Lru } from "./lru.ts";
import { type Placement, place, placeAll } from "./place.ts";
import { type Live, Resident, retain } from "./resident.ts";
import type { RunControl } from "./run-control.ts";
import { RunValues } from "./run-values.ts";
import { type PlanSettings, Stage } from "./stage.ts";

const CACHED_SHAPES = 64;
const CACHED_SELECTIONS = 16;

/** What the programs of a session run on. */
export interface Resources extends PlanSettings {
  readonly backends: readonly StartedBackend[];
}

interface Layout {
  readonly pieces: readonly (Stage | CoreNode)[];
  /** For each piece, the values that nothing needs after it. */
  readonly expiring: readonly (readonly Value[])[];
  /** For each input that only one backend reads, that backend. */
  readonly destinations: ReadonlyMap<Value, StartedBackend | undefined>;
}

/** Whether a node's shapes cannot be planned before the nodes of the open stage have run. */
function mustWait(
  node: Node,
  open: ReadonlySet<Node | undefined>,
  placements: ReadonlyMap<Node, Placement>,
): boolean {
  return node.inputs.some((input, index) => {
    const producer = input?.producer as Node;
    if (!open.has(producer)) return false;
    return producer.operator.isDynamic || (isParameter(node, index) && placements.has(producer));
  });
}

function findDestination(
  input: Value,
  placements: ReadonlyMap<Node, Placement>,
): StartedBackend | undefined {
  const owners = new Set<StartedBackend | undefined>();
  for (const reader of input.readers) {
    const isReadOnHost = reader.inputs.some(
      (other, index) => other === input && isParameter(reader, index),
    );
    if (!reader.operator.measure) {
      owners.add(isReadOnHost ? undefined : placements.get(reader)?.owner);
    }
  }
  return owners.size === 1 ? [...owners][0] : undefined;
}

function layOut(graph: TypedGraph, resources: Resources): Layout {
  linkBodyOutputs(graph);
  const placements = place(graph, resources.backends);
  const pieces: (Stage | CoreNode)[] = [];
  const open = new Set<Node>();
  const closeStage = () => {
    if (open.size > 0) pieces.push(new Stage([...open], placements, resources));
    open.clear();
  };
  const early = findLengthNodes(graph);
  for (const nodes of [early, graph.nodes.filter((node) => !early.has(node))]) {
    for (const node of nodes) {
      if (runsInCore(node.operator) || mustWait(node, open, placements)) closeStage();
      if (runsInCore(node.operator)) {
        pieces.push(new CoreNode(node, (body) => new Program(body, resources)));
      } else open.add(node);
    }
    closeStage();
  }

  const needed = new Set(graph.outputs);
  const expiring = pieces.toReversed().map(({ reads, writes }) => {
    const last = [...reads, ...writes].filter((value) => !needed.has(value));
    for (const value of last) needed.add(value);
    return last;
  });
  const destinations = new Map(
    graph.inputs.map((input) => [input, findDestination(input, placements)]),
  );
  return { pieces, expiring: expiring.reverse(), destinations };
}

export class Program {
  readonly graph: TypedGraph;
  readonly #resources: Resources;
  readonly #chooser: BranchChooser | undefined;
  readonly #byShapes = new Lru<Program>(CACHED_SHAPES);
  readonly #byBranches = new Map<string, Program>();
  readonly #branchIds = new Map<TypedGraph, number>();
  readonly #byOutputs = new Lru<Program>(CACHED_SELECTIONS, (program) => program.dispose());
  #layout: Layout | undefined;

  constructor(graph: TypedGraph, resources: Resources, choosesBranches = hasIf(graph)) {
    this.graph = graph;
    this.#resources = resources;
    this.#chooser = choosesBranches ? new BranchChooser(graph) : undefined;
  }

  /** The stage that is all of it, if there is only one. */
  get soleStage(): Stage | undefined {
    const { pieces } = this.#laidOut();
    return pieces.length === 1 && pieces[0] instanceof Stage ? pieces[0] : undefined;
  }

  /**
   * Packs the weights now, unless the first run must choose the branches first. Bodies wait until
   * they run.
   */
  prepare(): void {
    if (this.#chooser) return;
    for (const piece of this.#laidOut().pieces) if (piece instanceof Stage) piece.prepare();
  }

  /** Its stages, and those of all its branches and bodies. */
  allStages(): Stage[] {
    return this.#laidOut().pieces.flatMap((piece) =>
      piece instanceof Stage ? piece : piece.allStages(),
    );
  }

  /** Frees its plans. */
  dispose(): void {
    for (const part of [...(this.#layout?.pieces ?? []), ...this.#byBranches.values()]) {
      part.dispose();
    }
    this.#byOutputs.clear();
  }

  /**
   * The program that computes the outputs at these positions, which are in order, and nothing that
   * they do not need.
   */
  selecting(positions: readonly number[]): Program {
    if (positions.length === this.graph.outputs.length) return this;
    return this.#byOutputs.obtain(positions.join(), () => {
      const pruned = copyGraph(this.graph);
      keepOutputs(pruned, positions);
      if (this.#canRun(pruned)) return new Program(pruned, this.#resources);
      const whole = copyGraph(this.graph);
      return new Program(
        { ...whole, outputs: positions.map((position) => whole.outputs[position]) },
        this.#resources,
      );
    });
  }

  /** The program in which the branches that these inputs' shapes decide are inlined. */
  specialisedFor(inputs: readonly RunValue[]): Program {
    const chooser = this.#chooser;
    if (!chooser) return this;
    const key = chooser.deciding.map((index) => String(dimsOf(inputs[index]))).join(";");
    return this.#byShapes.obtain(key, () => this.#inlining(chooser.choose(inputs.map(dimsOf))));
  }

  /**
   * The caller must release the results. Where the inputs `areBorrowed`, their host memory is no
   * longer read once this has returned its promise.
   */
  async run(
    inputs: readonly RunValue[],
    control: RunControl,
    areBorrowed = false,
  ): Promise<Live[]> {
    const program = this.specialisedFor(inputs);
    const { graph } = program;
    const { pieces, expiring, destinations } = program.#laidOut();
    const values = new RunValues();
    try {
      for (const [index, input] of graph.inputs.entries()) {
        values.set(input, inputs[index]);
        const live = values.get(input);
        if (areBorrowed && live instanceof Resident) live.stopBorrowing(destinations.get(input));
      }
      for (const [index, piece] of pieces.entries()) {
        await piece.run(values, control);
        for (const value of expiring[index]) values.free(value);
      }
      return graph.outputs.map((output) => retain(values.get(output)));
    } finally {
      values.freeAll();
    }
  }

  #laidOut(): Layout {
    this.#layout ??= layOut(this.graph, this.#resources);
    return this.#layout;
  }

  #inlining(chosen: ChosenBranches): Program {
    for (const branch of chosen.values()) {
      if (!this.#branchIds.has(branch)) this.#branchIds.set(branch, this.#branchIds.size);
    }
    const key = [...chosen.values()].map((branch) => this.#branchIds.get(branch)).join();
    const program =
      this.#byBranches.get(key) ?? new Program(this.#inline(chosen), this.#resources, false);
    this.#byBranches.set(key, program);
    return program;
  }

  #inline(chosen: ChosenBranches): TypedGraph {
    if (chosen.size === 0) return this.graph;
    const inlined = copyGraph(this.graph, chosen);
    dropDeadNodes(inlined);
    simplify(inlined, false);
    return this.#canRun(inlined) ? inlined : this.graph;
  }

  /**
   * The backends were asked about the nodes before a copy was simplified, which may change what is
   * shape arithmetic.
   */
  #canRun(graph: TypedGraph): boolean {
    return placeAll(graph, this.#resources.backends).every(
      ([node, { owner }]) => owner || runsInCore(node.operator),
    );
  }
}
