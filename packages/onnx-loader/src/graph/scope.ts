import { MAX_NESTING, quote } from "@sardonyx/core/plugin";
import { invalid, unsupported } from "../errors.ts";
import type { onnx } from "../generated/onnx.js";
import type { FreshNames } from "./draft.ts";

/**
 * An attribute, with the scope that it was written in: a graph that is passed to a function reads
 * its caller's names.
 */
export interface BoundAttribute {
  readonly proto: onnx.AttributeProto;
  readonly scope: Scope;
}

/** One call of a model-local function. */
export interface Call {
  readonly name: string;
  readonly definition: onnx.FunctionProto;
  readonly caller: Call | undefined;
  readonly attributes: ReadonlyMap<string, BoundAttribute>;
}

/** What the names, opsets and attribute references in a list of nodes mean. */
export interface Scope {
  readonly opsets: ReadonlyMap<string, number>;
  /** The call whose body the nodes are in. */
  readonly call?: Call;
  /** The name that a value has in the converted graph. */
  readonly rename: (name: string) => string;
}

export function domainOf({ domain }: { domain: string | null }): string {
  return !domain || domain === "ai.onnx" ? "" : domain;
}

/** If a domain is imported twice, the highest version counts. */
export function opsetsOf(imports: readonly onnx.OperatorSetIdProto[]): Map<string, number> {
  const opsets = new Map<string, number>();
  for (const entry of imports) {
    const domain = domainOf(entry);
    opsets.set(domain, Math.max(entry.version?.toNumber() ?? 0, opsets.get(domain) ?? 0));
  }
  return opsets;
}

/**
 * A node's attributes, with references resolved. A reference to an attribute that the call lacks is
 * left out.
 */
export function bindAttributes(
  protos: readonly onnx.AttributeProto[],
  scope: Scope,
): Map<string, BoundAttribute> {
  const attributes = new Map<string, BoundAttribute>();
  for (const proto of protos) {
    const name = proto.name ?? "";
    if (attributes.has(name)) throw invalid(`A node has the attribute ${quote(name)} twice.`);
    if (proto.refAttrName && !scope.call) {
      throw invalid(
        `Attribute ${quote(name)} refers to ${quote(proto.refAttrName)}, but is not in a function.`,
      );
    }
    const bound = proto.refAttrName
      ? scope.call?.attributes.get(proto.refAttrName)
      : { proto, scope };
    if (bound) attributes.set(name, bound);
  }
  return attributes;
}

/**
 * In a function, the names that a subgraph defines are made fresh, so that they cannot hide the
 * call's arguments.
 */
export function subgraphScope(graph: onnx.GraphProto, outer: Scope, names: FreshNames): Scope {
  if (!outer.call) return outer;
  const values = [
    ...graph.input,
    ...graph.initializer,
    ...graph.sparseInitializer.map((sparse) => sparse.values),
  ];
  const defined = [
    ...values.map((value) => value?.name ?? ""),
    ...graph.node.flatMap((node) => node.output),
  ];
  const own = new Map(defined.map((name) => [name, name && names.next(name)]));
  return { ...outer, rename: (name) => own.get(name) ?? outer.rename(name) };
}

/** The depth of a subgraph or a function's body within something of depth `depth`. */
export function deeper(depth: number): number {
  if (depth >= MAX_NESTING) {
    throw unsupported(`Functions and subgraphs are nested more than ${MAX_NESTING} deep.`);
  }
  return depth + 1;
}
