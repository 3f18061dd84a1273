import { describeType } from "@sardonyx/core/plugin";
import type { HostValue, Tensor } from "../../index.ts";
import type { Arguments } from "../arguments.ts";
import { printClasses, type Ranking, rankOutputs, type TopClasses } from "../classes.ts";
import type { Command } from "../command.ts";
import { formatTime, section, table } from "../format.ts";
import {
  adviseOnFailure,
  gatherInputs,
  INPUT_FLAGS,
  INPUT_HELP,
  printInputs,
  readInputRequest,
} from "../inputs/gather.ts";
import { readLabels } from "../labels.ts";
import { readSessionOptions, withSession } from "../model.ts";
import { saveOutputs, summarise, toJson } from "../outputs.ts";

const DEFAULT_TOP = 5;

async function readRanking(args: Arguments): Promise<Ranking | undefined> {
  if (!["top", "labels", "softmax"].some((flag) => args.has(flag))) return undefined;
  const path = args.text("labels");
  return {
    count: args.wholeNumber("top") ?? DEFAULT_TOP,
    softmax: args.has("softmax"),
    labels: path === undefined ? undefined : await readLabels(path),
  };
}

function printOutput(name: string, value: HostValue, top: TopClasses | undefined): string[] {
  return top
    ? [`${name}: ${describeType(value as Tensor)}`, ...printClasses(top)]
    : summarise(name, value);
}

function outputToJson(value: HostValue, top: TopClasses | undefined): unknown {
  return top ? { type: (value as Tensor).type, dims: (value as Tensor).dims, top } : toJson(value);
}

export const run: Command = {
  name: "run",
  summary: "Run a model once, and print its outputs or its top classes",
  operands: "MODEL [INPUT...]",
  details: [...INPUT_HELP, "With no INPUT, all inputs are random."],
  flags: {
    top: {
      value: "K",
      help: `Print the K best classes (default ${DEFAULT_TOP}, with --labels or --softmax)`,
    },
    labels: { value: "FILE", help: "Class names: one on each line, or JSON" },
    softmax: { help: "Turn the scores of the top classes into probabilities" },
    output: { value: "NAME", help: "Compute only this output, or any inner value; repeatable" },
    save: { value: "FOLDER", help: "Write each output there as a .npy file" },
    random: { help: "Make the inputs that are not given random" },
    ...INPUT_FLAGS,
  },

  async execute(args) {
    const options = {
      ...readSessionOptions(args),
      outputs: args.has("output") ? args.all("output") : undefined,
    };
    const request = readInputRequest(args);
    const ranking = await readRanking(args);

    return withSession(args.operands[0], args, options, async (session, model) => {
      const fillRest = args.has("random") || request.operands.length === 0;
      const inputs = await gatherInputs(model, request, fillRest, session.inputs);
      const start = performance.now();
      const outputs = await session.run<HostValue>(inputs.feeds).catch(adviseOnFailure(inputs));
      const milliseconds = performance.now() - start;

      const folder = args.text("save");
      const saved = folder === undefined ? [] : await saveOutputs(outputs, folder);
      const ranked = ranking && rankOutputs(outputs, ranking);
      const backends = [...new Set(session.explain().map(({ backend }) => backend))];
      const entries = Object.entries(outputs);
      const printed = entries.flatMap(([name, value]) =>
        printOutput(name, value, ranked?.get(name)),
      );
      return {
        // Listing every element is slow, so it waits until it is asked for.
        get json() {
          const values = entries.map(([name, value]) => [
            name,
            outputToJson(value, ranked?.get(name)),
          ]);
          return {
            inputs: inputs.summary,
            outputs: Object.fromEntries(values),
            saved,
            backends,
            milliseconds,
          };
        },
        lines: [
          ...printInputs(inputs),
          ...section(
            "Outputs",
            printed.map((line) => `  ${line}`),
          ),
          ...section("Saved", table(saved.map(({ output, path }) => [output, path]))),
          "",
          `Ran in ${formatTime(milliseconds)}${backends.length > 0 ? ` on ${backends.join(", ")}` : ""}.`,
        ],
      };
    });
  },
};
