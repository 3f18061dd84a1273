import type { StartedBackend } from "../backends/contract.ts";
import { type ChosenBranches, copyGraph } from "../graph/copy.ts";
import { dropDeadNodes } from "../graph/edit.ts";
import type { Node, TypedGraph } from "../graph/typed-graph.ts";
import { If } from "../operators/control.ts";
import { simplify } from "../rewrites/pipeline.ts";
import { type HostValue, Tensor } from "../tensor/tensor.ts";
import { Lru } from "./lru.ts";
import { placeAll } from "./place.ts";
import { Planner } from "./planner.ts";
import type { RunControl } from "./run-control.ts";
import { Schedule } from "./schedule.ts";

const CACHED_SHAPES = 64;
const NO_BRANCHES: ChosenBranches = new Map();

/**
 * A graph or a body that is ready to run. Where the shapes of its inputs decide an If, the branch is inlined, so it has
 * a schedule for each combination of such branches that it has met.
 */
export class Program {
  readonly #graph: TypedGraph;
  readonly #backends: readonly StartedBackend[];
  readonly #hasIf: boolean;
  readonly #byBranches = new Map<string, Schedule>();
  readonly #branchIds = new Map<TypedGraph, number>();
  readonly #byShapes = new Lru<Schedule>(CACHED_SHAPES);

  constructor(graph: TypedGraph, backends: readonly StartedBackend[]) {
    this.#graph = graph;
    this.#backends = backends;
    this.#hasIf = graph.nodes.some(({ operator }) => operator === If);
  }

  /** Whether `run` is done reading its inputs by the time that it first waits. */
  get readsAtOnce(): boolean {
    return !this.#hasIf && this.#scheduleOf(NO_BRANCHES).readsAtOnce;
  }

  /** Packs the weights now, unless the first run must choose the branches first. */
  prepare(): void {
    if (!this.#hasIf) this.#scheduleOf(NO_BRANCHES).prepare();
  }

  /** Returns the outputs at the positions in `wanted`, or else all. */
  run(inputs: readonly HostValue[], control: RunControl, wanted?: readonly number[]): Promise<HostValue[]> {
    const schedule = this.#hasIf ? this.#scheduleFor(inputs) : this.#scheduleOf(NO_BRANCHES);
    return schedule.run(inputs, control, wanted);
  }

  #scheduleFor(inputs: readonly HostValue[]): Schedule {
    const shapes = inputs.map((input) => (input instanceof Tensor ? input.dims : undefined));
    return this.#byShapes.obtain(shapes.map(String).join(";"), () => {
      const planner = new Planner();
      for (const [index, input] of this.#graph.inputs.entries())
        planner.set(input, { type: input.type, dims: shapes[index] });
      const chosen = new Map<Node, TypedGraph>();
      planner.chooseBranches(this.#graph, chosen);
      return this.#scheduleOf(chosen);
    });
  }

  #scheduleOf(chosen: ChosenBranches): Schedule {
    const key = [...chosen.values()].map((branch) => this.#idOf(branch)).join();
    let schedule = this.#byBranches.get(key);
    if (!schedule) {
      schedule = new Schedule(this.#inline(chosen), this.#backends, (body) => new Program(body, this.#backends));
      this.#byBranches.set(key, schedule);
    }
    return schedule;
  }

  #idOf(branch: TypedGraph): number {
    if (!this.#branchIds.has(branch)) this.#branchIds.set(branch, this.#branchIds.size);
    return this.#branchIds.get(branch) as number;
  }

  #inline(chosen: ChosenBranches): TypedGraph {
    if (chosen.size === 0) return this.#graph;
    const inlined = copyGraph(this.#graph, chosen);
    dropDeadNodes(inlined);
    simplify(inlined, false);
    // The backends were asked about the nodes before inlining, which may have changed what is shape arithmetic.
    const isSupported = placeAll(inlined, this.#backends).every(([node, { owner }]) => owner || node.operator.run);
    return isSupported ? inlined : this.#graph;
  }
}
