// Writes docs/operators.md. With --check, it fails if that page is stale.
// usage: bun --conditions=@sardonyx/source scripts/operator-table.ts [--check]
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { wasmBackend } from "@sardonyx/backend-wasm";
import { webglBackend } from "@sardonyx/backend-webgl";
import { webgpuBackend } from "@sardonyx/backend-webgpu";
import { registerBackend } from "@sardonyx/core";
import * as builtIn from "@sardonyx/core/operators";
import { DATA_TYPES, type Operator } from "@sardonyx/core/plugin";
import * as composite from "../packages/core/src/operators/composite.ts";
import { REMOVED } from "../packages/onnx-loader/src/upgrades/old-node.ts";
import { FAMILIES } from "../packages/onnx-loader/src/upgrades/table.ts";
import { findSupport, mainInputOf, type Support } from "./operator-support.ts";

const COMMAND = "bun run docs:operators";
const PAGE = new URL("../docs/operators.md", import.meta.url);
const BACKENDS = [cpuBackend, wasmBackend, webgpuBackend, webglBackend];

const ALL_TYPES = Object.keys(DATA_TYPES);
const GROUPS: Readonly<Record<string, readonly string[]>> = {
  floats: ["float16", "bfloat16", "float32", "float64"],
  integers: ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"],
  float8: ["float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz"],
};

function listTypes(types: readonly string[]): string {
  if (ALL_TYPES.every((type) => types.includes(type))) return "all";
  const whole = Object.keys(GROUPS).filter((name) =>
    GROUPS[name].every((type) => types.includes(type)),
  );
  const rest = types.filter((type) => !whole.some((name) => GROUPS[name].includes(type)));
  const sorted = rest.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  return (
    [...whole, ...sorted.map((type) => (type.includes("<") ? `\`${type}\`` : type))].join(", ") ||
    "yes"
  );
}

function describeSupport(supports: readonly Support[] | undefined): string {
  if (!supports) return "untested";
  const groups = Map.groupBy(supports, ({ route, isPartial }) => {
    return [route !== "kernel" && route, isPartial && "some forms"].filter(Boolean).join(", ");
  });
  const parts = [...groups].map(([note, members]) => {
    return listTypes(members.map(({ type }) => type)) + (note && ` (${note})`);
  });
  return parts.join("; ") || "no";
}

function upgradesIn(domain: string) {
  return (FAMILIES[domain] ?? []).flatMap((family) => Object.entries(family));
}

function describeOpsets({ domain, name }: Operator): string {
  const steps = upgradesIn(domain).find(([upgraded]) => upgraded === name)?.[1] ?? [];
  const opsets = steps.map(([before]) => before).filter((before) => before !== REMOVED);
  return opsets.length > 0 ? `all; changed in ${[...new Set(opsets)].join(", ")}` : "all";
}

function isInCore(operator: Operator): boolean {
  return Boolean(operator.run || operator.measure) || operator === builtIn.Identity;
}

async function rowOf(operator: Operator): Promise<string> {
  const cells = [
    operator.name,
    describeOpsets(operator),
    isInCore(operator) ? "" : (mainInputOf(operator)?.name ?? ""),
  ];
  for (const backend of BACKENDS) {
    cells.push(isInCore(operator) ? "core" : describeSupport(await findSupport(operator, backend)));
  }
  return `| ${cells.join(" | ")} |`;
}

async function sectionOf(domain: string, operators: readonly Operator[]): Promise<string> {
  const columns = ["Operator", "Opsets", "Input", ...BACKENDS.map(({ name }) => name)];
  const lines = [
    `## ${domain || "ai.onnx"}`,
    "",
    `| ${columns.join(" | ")} |`,
    `|${"---|".repeat(columns.length)}`,
  ];
  for (const operator of operators) lines.push(await rowOf(operator));
  const isDefined = (name: string) => operators.some((operator) => operator.name === name);
  const replaced = upgradesIn(domain).flatMap(([name]) => (isDefined(name) ? [] : name));
  if (replaced.length > 0) {
    lines.push("", `The loader rewrites these into the above: ${replaced.sort().join(", ")}.`);
  }
  return lines.join("\n");
}

/** The operators that have a kernel or an expansion only on cpu, in every type. */
async function listLeftToCpu(operators: readonly Operator[]): Promise<string> {
  const lines: string[] = [];
  for (const [domain, members] of Map.groupBy(operators, ({ domain }) => domain)) {
    const left: string[] = [];
    for (const operator of members.filter((member) => !isInCore(member))) {
      if ((await findSupport(operator, wasmBackend))?.length === 0) left.push(operator.name);
    }
    if (left.length > 0) lines.push(`- ${domain || "ai.onnx"}: ${left.join(", ")}`);
  }
  return lines.join("\n");
}

async function makePage(): Promise<string> {
  for (const backend of BACKENDS) registerBackend(backend);
  const defined = new Set<Operator>([
    ...Object.values(builtIn),
    ...Object.values(composite),
    ...BACKENDS.flatMap(({ operators = [] }) => operators),
  ]);
  const sorted = [...defined].sort(
    (a, b) => a.domain.localeCompare(b.domain, "en") || a.name.localeCompare(b.name, "en"),
  );
  const sections: string[] = [];
  for (const [domain, operators] of Map.groupBy(sorted, ({ domain }) => domain)) {
    sections.push(await sectionOf(domain, operators));
  }
  const groups = Object.entries(GROUPS).map(([name, types]) => `| ${name} | ${types.join(", ")} |`);
  return `# Operators

<!-- Generated by \`${COMMAND}\`. Change scripts/operator-table.ts, not this page. -->

Sardonyx defines ${defined.size} operators. The loader turns Constant nodes into weights, and inlines a model's own functions.
For any other operator, see [registerOperator](adding-an-operator.md#a-custom-operator).

## What falls to cpu

native and wasm have no kernel for these, so they run in plain TypeScript, which is far slower:

${await listLeftToCpu(sorted)}

So do other operators in rarer types, such as convolutions of float64. The tables below have those, and the GPU backends.
A session [warns](errors.md#warnings) if such a node is heavy.

## What is left out

- Training: the domain ai.onnx.preview.training (Adagrad, Adam, Gradient, Momentum).
- ImageDecoder. [\`sardonyx/image\`](images.md) decodes pictures before they reach a model.
- What is new in ai.onnx after opset 27. The nodes of a later opset are read as those of 27.
- Vendors' operators that are not in the tables below. That includes what onnxruntime saves for one processor
  (com.microsoft.nchwc) or one GPU provider, and its search operators, such as BeamSearch. The error says how to export again.
- The types complex64 and complex128, 6-bit floats, opaque types, and tensors that are stored in segments.
- In com.microsoft: caches that share a buffer with their past or are quantised, \`query_seqlens\` and a sliding cache with a bias in
  GroupQueryAttention, \`do_rotary\` in Attention, \`is_packed_batching\` in RotaryEmbedding, and \`weight_prepacked\` in MatMulNBits.
- Also in com.microsoft: \`cu_seqlens\` and \`state_update\` in GatedDeltaNet, \`gate_weight\` in GatedAdd, the forms of
  CausalConvWithState that only CUDA has, and QMoE's weights of 3 bits, of 4-bit or 8-bit floats, or packed for CUDA.
- In RegexFullMatch, the escape \`\\C\`, which matches a single byte.

## Known differences

- **Random operators, and Dropout in training mode.** A \`seed\` makes the draws repeatable, but they are not those of
  NumPy or onnxruntime.
- **float16 and bfloat16.** Sardonyx computes in float32, and rounds only at Casts and outputs.
- **Cast of NaN to float4e2m1.** It gives 6, as ONNX's note on float4 says. Its tests expect -0.
- **Resize with \`align_corners\` and \`scales\`.** The last output lies on the last input, as the text says. ONNX's tests
  of shrinking use the unrounded length.
- **Nearest Resize with \`sizes\`.** Ties are found exactly, as the specification has them. onnxruntime misses some, by
  rounding.
- **MaxUnpool with \`output_shape\`.** Indices count in that shape. ONNX's test counts them in the inferred one.
- **DynamicQuantizeLSTM on a batch.** Each sequence's state is quantised alone, by RoundingLSTM. onnxruntime shares a
  range among those on one thread.
- **MoE and QMoE, where experts tie.** The first is chosen, as by TopK. onnxruntime's CPU takes the last.
- **MoE and QMoE with \`use_sparse_mixer\`.** The model is refused. onnxruntime's CPU ignores the attribute.
- **QMoE without \`router_weights\`.** The shares of the chosen experts add up to 1 whatever \`normalize_routing_weights\`
  says, as on onnxruntime's CPU.
- **atan2 of an STFT, as PyTorch exports it.** On the negative axis the phase is +π, as in PyTorch. The exported test
  \`y > 0\` would give -π.
- **A tree ensemble's target that gets no vote.** It has its base value, as the specification says. onnxruntime gives 0.
- **Results that ONNX leaves open, such as NaN in Max.**
  [The same on every backend](../packages/backend-cpu/README.md#arithmetic).

## How to read the tables

"Opsets" is "all" if every version of the operator runs, up to opset 27 of ai.onnx. Where its attributes, inputs or
meaning changed, the loader upgrades the nodes of earlier opsets.

A backend's column has the types of "Input" that it runs alone. They are found by creating a session for each of the
operator's [spec cases](../packages/kernel-spec/README.md), in every type that its definition allows. With
\`backends: ["wasm", "cpu"]\`, cpu takes the nodes that wasm declines, and \`session.explain()\` says why.

| Word | Meaning |
|---|---|
| all | Every tensor type |
${groups.join("\n")}
| yes | It runs, and has no input to tell types by |
| core | Core runs it for every type, whichever backends are chosen |
| expansion | The backend runs it as several simpler operators, not as one kernel |
| removed | The node does nothing, so it is dropped |
| some forms | The backend declines some attributes, ranks or types of other inputs |

${sections.join("\n\n")}
`;
}

const { values } = parseArgs({ options: { check: { type: "boolean" } } });
const page = await makePage();
if (!values.check) writeFileSync(PAGE, page);
else if (readFileSync(PAGE, "utf8") !== page) {
  console.error(`docs/operators.md is stale. Run: ${COMMAND}`);
  process.exitCode = 1;
}
