import type { Operator } from "../graph/operator.ts";
import * as builtIn from "./built-in.ts";
import * as composite from "./composite.ts";

let defined: Map<string, Operator> | undefined;
/**
 * An application's own come first, so that a definition which Sardonyx gains does not displace one.
 */
const custom = new Map<string, Operator>();

function keyOf({ domain, name }: Pick<Operator, "domain" | "name">): string {
  return `${domain}:${name}`;
}

function definitions(): Map<string, Operator> {
  if (!defined) {
    const held: Operator[] = [...Object.values(builtIn), ...Object.values(composite)];
    defined = new Map(held.map((operator) => [keyOf(operator), operator]));
  }
  return defined;
}

export function addOperator(operator: Operator): void {
  definitions().set(keyOf(operator), operator);
}

export function addCustomOperator(operator: Operator): void {
  custom.set(keyOf(operator), operator);
}

export function findOperator(domain: string, name: string): Operator | undefined {
  const key = keyOf({ domain, name });
  return custom.get(key) ?? definitions().get(key);
}

/**
 * Whether it is one of those that rewrites and expansions are written in, which nothing may
 * replace.
 */
export function isBuiltIn(operator: Operator | undefined): boolean {
  return Object.values<Operator | undefined>(builtIn).includes(operator);
}
