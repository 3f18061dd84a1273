// Warnings are for what works, but not as the user can have meant: a session that is far slower
// than it could be, or an option that does nothing.

import type { Backend } from "../backends/contract.ts";
import type { Lineup } from "../backends/lineup.ts";
import { printable, quote } from "../errors.ts";
import { placeNode } from "../execution/place.ts";
import { describeNode } from "../graph/describe.ts";
import type { Fact, Node, Value } from "../graph/typed-graph.ts";
import { sizeOf } from "../tensor/dims.ts";
import { nearestOption } from "./nearest-option.ts";

export interface Warning {
  /** Stable, for programs. The message is for people. */
  readonly code: "BACKEND_UNAVAILABLE" | "SLOW_NODE" | "UNKNOWN_OPTION";
  readonly message: string;
}

type FactOf = (value: Value) => Fact;

/** In a node's inputs and outputs together. */
const LEAST_HEAVY_ELEMENTS = 2 ** 16;

const printed = new Set<string>();

function printOnce({ message }: Warning): void {
  if (printed.has(message)) return;
  printed.add(message);
  console.warn(`sardonyx: ${message}`);
}

/** A size that is not known yet counts as 1. */
function isHeavy({ inputs, outputs }: Node, factOf: FactOf): boolean {
  let elements = 0;
  for (const value of [...inputs, ...outputs]) {
    const dims = value && factOf(value).dims;
    if (dims) elements += sizeOf(dims.map((size) => (Number.isNaN(size) ? 1 : size)));
  }
  return elements >= LEAST_HEAVY_ELEMENTS;
}

/** Tells the user of one session, and says nothing twice. */
export class Warner {
  readonly #onWarning: (warning: Warning) => void;
  readonly #topics = new Set<string>();

  constructor(onWarning: ((warning: Warning) => void) | undefined) {
    this.#onWarning = typeof onWarning === "function" ? onWarning : printOnce;
  }

  checkOptionNames(options: object, known: readonly string[], method: string): void {
    for (const name in options) {
      if (known.includes(name) || options[name as keyof object] === undefined) continue;
      const nearest = nearestOption(name, known);
      const problem = `Option ${quote(name)} of ${method} is unknown, and has no effect.`;
      const advice = nearest
        ? `Did you mean ${quote(nearest)}?`
        : `The options are ${known.join(", ")}.`;
      this.#warn("UNKNOWN_OPTION", problem, `${problem} ${advice}`);
    }
  }

  checkBackends({ failed }: Lineup): void {
    for (const { backend, reason } of failed) {
      if (!backend.lossIfAbsent) continue;
      const message = `Backend ${quote(backend.name)} is left out, since ${reason}. ${backend.lossIfAbsent}`;
      this.#warn("BACKEND_UNAVAILABLE", backend.name, message);
    }
  }

  /** Called with the sizes that the model declares, and again with those of each plan. */
  checkNodes(nodes: readonly Node[], owner: Backend, lineup: Lineup, factOf: FactOf): void {
    if (owner.name !== "cpu") return;
    const { ranked, failed } = lineup;
    const absent = failed.find(({ backend }) => backend.priority > owner.priority);
    // Whoever puts cpu first wants it.
    if (!absent && ranked[0].backend === owner) return;
    const absence = absent && `${absent.backend.name} is left out, since ${absent.reason}`;
    for (const node of nodes) {
      if (this.#topics.has(node.operator.name) || !isHeavy(node, factOf)) continue;
      const reason = placeNode(node, ranked).declined[0]?.reason ?? absence;
      if (!reason) continue;
      this.#warn(
        "SLOW_NODE",
        node.operator.name,
        `${describeNode(node)} runs on cpu, which is far slower: ${reason}.`,
      );
    }
  }

  #warn(code: Warning["code"], topic: string, message: string): void {
    if (this.#topics.has(topic)) return;
    this.#topics.add(topic);
    this.#onWarning({ code, message: printable(message) });
  }
}
