import type { GraphNode } from "@sardonyx/core";
import { quote } from "@sardonyx/core/plugin";
import { invalid, unsupported } from "../errors.ts";
import type { onnx } from "../generated/onnx.js";
import type { GraphDraft } from "./draft.ts";
import { type Call, domainOf, opsetsOf, type Scope } from "./scope.ts";

/** How many names and attribute values inlining may make, beyond one for each byte of the file. */
const EXPANSION_LIMIT = 1_000_000;

/** A node that calls a function. Its names are those of the converted graph. */
export type CallSite = Omit<Call, "definition"> & Pick<GraphNode, "inputs" | "outputs">;

/** A model's local functions, and the limit on what calls to them may expand to. */
export class Functions {
  /** By name, and then by domain and overload. */
  readonly #definitions = new Map<string | null, Map<string, onnx.FunctionProto>>();
  readonly #modelOpsets: ReadonlyMap<string, number>;
  #allowance: number;

  constructor(
    definitions: readonly onnx.FunctionProto[],
    modelOpsets: ReadonlyMap<string, number>,
    fileSize: number,
  ) {
    this.#modelOpsets = modelOpsets;
    this.#allowance = EXPANSION_LIMIT + fileSize;
    for (const definition of definitions) {
      const variants = this.#definitions.get(definition.name) ?? new Map();
      const key = variantOf(definition);
      if (variants.has(key)) {
        throw invalid(`Function ${quote(definition.name ?? "")} is defined twice.`);
      }
      this.#definitions.set(definition.name, variants.set(key, definition));
    }
  }

  calledBy(node: onnx.NodeProto): onnx.FunctionProto | undefined {
    return this.#definitions.get(node.opType)?.get(variantOf(node));
  }

  /**
   * Counts work that calls can repeat: thirty functions that each call the next twice make a
   * billion nodes.
   */
  spend(amount: number): void {
    this.#allowance -= amount;
    if (this.#allowance >= 0) return;
    throw unsupported(
      `The model's functions expand to more than ${EXPANSION_LIMIT} names and attribute values.`,
    );
  }

  /** The scope in which the nodes of a function's body take the place of a call. */
  enter(definition: onnx.FunctionProto, site: CallSite, draft: GraphDraft): Scope {
    const { input, output, attributeProto, opsetImport } = definition;
    this.spend(
      input.length +
        output.length +
        attributeProto.length +
        opsetImport.length +
        this.#modelOpsets.size,
    );
    for (let call = site.caller; call; call = call.caller) {
      if (call.definition === definition) {
        throw invalid(`Function ${quote(definition.name ?? "")} calls itself.`);
      }
    }
    if (site.inputs.length > input.length || site.outputs.length > output.length) {
      const callee = `function ${quote(definition.name ?? "")} has ${input.length} and ${output.length}`;
      const counts = `${site.inputs.length} inputs and ${site.outputs.length} outputs`;
      throw invalid(`Node ${quote(site.name)} has ${counts}, but ${callee}.`);
    }

    const names = new Map(input.map((name, index) => [name, site.inputs[index] ?? ""])).set("", "");
    for (const [index, actual] of site.outputs.entries()) {
      if (!actual) continue;
      // An output may be one of the inputs, or an earlier output again.
      const earlier = names.get(output[index]);
      if (earlier === undefined) names.set(output[index], actual);
      else {
        draft.nodes.push({
          operator: "Identity",
          name: site.name,
          inputs: [earlier],
          outputs: [actual],
        });
      }
    }
    const rename = (name: string) => {
      if (!names.has(name)) names.set(name, draft.names.next(name));
      return names.get(name) as string;
    };

    const attributes = new Map(site.attributes);
    const opsets = new Map([...this.#modelOpsets, ...opsetsOf(opsetImport)]);
    const scope = {
      opsets,
      rename,
      call: { name: site.name, definition, caller: site.caller, attributes },
    };
    for (const proto of attributeProto) {
      if (proto.name && !attributes.has(proto.name)) attributes.set(proto.name, { proto, scope });
    }
    return scope;
  }
}

function variantOf(identified: { domain: string | null; overload: string | null }): string {
  return JSON.stringify([domainOf(identified), identified.overload ?? ""]);
}
