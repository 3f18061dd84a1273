import { quote } from "../errors.ts";
import type { Operator } from "../graph/operator.ts";
import { addCustomOperator, findOperator, isBuiltIn } from "../operators/registry.ts";
import type { CustomAttributes, CustomInput, CustomOperator } from "./definition.ts";
import { expansionRule, runRule, shapeRule } from "./rules.ts";
import { checkDefinition, checkKeys, signatureOf } from "./signature.ts";

const KEYS = ["name", "domain", "attributes", "inputs", "outputs", "compute", "shapes", "expand"];

const custom = /* @__PURE__ */ new WeakSet<Operator>();

function isStandard(operator: Operator): boolean {
  return !custom.has(operator);
}

/**
 * Adds an operator for the sessions that are created from now on, whichever backends they use. It
 * replaces an earlier operator of the same domain and name, unless that is one of
 * `@sardonyx/core/operators`.
 */
export function registerOperator<
  const I extends readonly CustomInput[],
  const A extends CustomAttributes = Record<never, never>,
>(definition: CustomOperator<A, I>): void {
  checkKeys(definition, KEYS, "the definition");
  const given = definition as unknown as CustomOperator;
  const { name, compute, shapes, expand } = given;
  checkDefinition(
    typeof name === "string" && name !== "",
    '"name" must be a string that is not empty',
  );
  checkDefinition(
    typeof given.domain === "string",
    '"domain" must be a string, such as "com.example"',
  );
  const domain = given.domain === "ai.onnx" ? "" : given.domain;
  const isTaken = isBuiltIn(findOperator(domain, name));
  checkDefinition(!isTaken, `${quote(name)} is built in, so it needs another name or domain`);
  for (const [key, rule] of Object.entries({ compute, shapes, expand })) {
    checkDefinition(
      rule === undefined || typeof rule === "function",
      `"${key}" must be a function`,
    );
  }
  checkDefinition(!compute !== !expand, 'the definition needs one of "compute" and "expand"');
  checkDefinition(
    !(expand && shapes),
    'an expansion tells its own dims, so "expand" takes no "shapes"',
  );

  const operator: Operator = {
    name,
    domain,
    ...signatureOf(given),
    shapes: shapes && shapeRule(shapes),
    run: compute && runRule(compute),
    expand: expand && expansionRule(expand, isStandard),
    isAlwaysExpanded: expand !== undefined,
  };
  custom.add(operator);
  addCustomOperator(operator);
}
