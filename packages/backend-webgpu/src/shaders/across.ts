import type { DataType } from "@sardonyx/core";
import type { Combination } from "@sardonyx/core/internal";
import type { Traits } from "../gpu/context.ts";
import { call, kindOf, wgslType } from "../wgsl/types.ts";

/** "max" and "min" are WGSL's own, for floats. They need not pass a NaN on. */
export type Joining = Combination | "max" | "min";

const SUBGROUP_FUNCTIONS: Partial<Record<Joining, string>> = {
  add: "subgroupAdd",
  max: "subgroupMax",
  min: "subgroupMin",
};
/** Without subgroups, this many threads each join a share of the values first. */
const LEADERS = 8;

export function joined(joining: Joining, type: DataType, a: string, b: string): string {
  return joining === "max" || joining === "min"
    ? `${joining}(${a}, ${b})`
    : call(joining, type, a, b);
}

/**
 * A function `name(thread, value)` that joins the values of all the threads of a workgroup, and
 * returns the total to each. All must call it together.
 */
export function acrossWorkgroup(
  { hasSubgroups }: Traits,
  threads: number,
  joining: Joining,
  type: DataType,
) {
  const name = `${joining}Across_${kindOf(type)}`;
  const T = wgslType(type);
  const inSubgroup = hasSubgroups && type === "float32" && SUBGROUP_FUNCTIONS[joining];
  const joinFrom = (array: string, first: string, count: number, step: string) => /* wgsl */ `
  var total = ${array}[${first}];
  for (var at = ${first} + ${step}; at < ${count}; at += ${step}) {
    total = ${joined(joining, type, "total", `${array}[at]`)};
  }`;

  // WGSL does not say which threads make a subgroup, nor that one is full. So each subgroup joins
  // all the values.
  const bySubgroups = /* wgsl */ `
  let rank = i32(subgroupExclusiveAdd(1u));
  let width = i32(subgroupAdd(1u));${joinFrom(`${name}_values`, "rank", threads, "width")}
  workgroupBarrier();
  return ${inSubgroup}(total);`;
  const byLeaders = /* wgsl */ `
  if (thread < ${LEADERS}) {${joinFrom(`${name}_values`, "thread", threads, `${LEADERS}`)}
    ${name}_shares[thread] = total;
  }
  workgroupBarrier();${joinFrom(`${name}_shares`, "0", LEADERS, "1")}
  return total;`;

  const code = /* wgsl */ `
var<workgroup> ${name}_values: array<${T}, ${threads}>;
var<workgroup> ${name}_shares: array<${T}, ${LEADERS}>;
fn ${name}(thread: i32, value: ${T}) -> ${T} {
  ${name}_values[thread] = value;
  workgroupBarrier();${inSubgroup ? bySubgroups : byLeaders}
}`;
  return { name, code };
}
