import * as builtIn from "./built-in.ts";
import type { Operator } from "./define.ts";

let operators: Map<string, Operator> | undefined;

function keyOf(domain: string, name: string): string {
  return `${domain}:${name}`;
}

function registry(): Map<string, Operator> {
  operators ??= new Map(
    Object.values<Operator>(builtIn).map((operator) => [keyOf(operator.domain, operator.name), operator]),
  );
  return operators;
}

export function addOperator(operator: Operator): void {
  registry().set(keyOf(operator.domain, operator.name), operator);
}

export function findOperator(domain: string, name: string): Operator | undefined {
  return registry().get(keyOf(domain, name));
}
