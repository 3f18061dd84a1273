import { type Graph, type HostValue, SardonyxError, Tensor, type ValueInfo } from "@sardonyx/core";
import { describeType, messageOf, quote } from "@sardonyx/core/plugin";
import type { ImageOptions } from "../../image/options.ts";
import { invalid } from "../../invalid.ts";
import { type Arguments, type Flags, UsageError } from "../arguments.ts";
import { table } from "../format.ts";
import { conform } from "./convert.ts";
import { PICTURE_FLAGS, readPictureOptions } from "./from-picture.ts";
import { RANDOM_FLAGS, RandomInputs, type RandomOptions, readRandomOptions } from "./random.ts";
import { RANDOM, type Source, SourceFinder } from "./sources.ts";

export const INPUT_FLAGS: Flags = { ...PICTURE_FLAGS, ...RANDOM_FLAGS };

export const INPUT_HELP = [
  "",
  "MODEL is a path or a URL. An INPUT is NAME=VALUE, or a bare VALUE for a model with one input.",
  "A VALUE is a .npy, .pb, .json, .png or .jpg file, JSON such as '[[1, 2]]', or the word random.",
  "A bare JSON object gives several inputs by name.",
];

export interface InputRequest {
  readonly operands: readonly string[];
  readonly picture: ImageOptions;
  readonly random: RandomOptions;
}

export interface Inputs {
  readonly feeds: Record<string, HostValue>;
  readonly summary: readonly {
    name: string;
    type?: string;
    dims?: readonly number[];
    source: string;
  }[];
}

/** Reads the flags before the model is loaded, so that a slip shows at once. */
export function readInputRequest(args: Arguments): InputRequest {
  return {
    operands: args.operands.slice(1),
    picture: readPictureOptions(args),
    random: readRandomOptions(args),
  };
}

async function readInput(input: ValueInfo, read: NonNullable<Source["read"]>): Promise<HostValue> {
  try {
    return conform(await read(input), input);
  } catch (error) {
    throw invalid(`Input ${quote(input.name)}: ${messageOf(error)}`, error);
  }
}

/**
 * Makes the feeds that the command line asks for. With `fillRest`, the `needed` inputs that it
 * leaves out are random.
 */
export async function gatherInputs(
  model: Graph,
  request: InputRequest,
  fillRest: boolean,
  needed = model.inputs,
): Promise<Inputs> {
  const finder = new SourceFinder(model, request.picture);
  const { sources, required } = finder;
  for (const operand of request.operands) await finder.add(operand);
  for (const name of request.random.shapes.keys()) {
    if (!sources.has(finder.named(name))) sources.set(finder.named(name), RANDOM);
  }
  const isNeeded = ({ name, type }: ValueInfo) =>
    !type?.startsWith("optional") && needed.some((input) => input.name === name);
  for (const input of required.filter((input) => !sources.has(input) && isNeeded(input))) {
    const advice = "Give it as NAME=VALUE, or pass --random.";
    if (!fillRest) {
      throw new UsageError(
        `Input ${quote(input.name)} (${describeType(input)}) is missing. ${advice}`,
      );
    }
    sources.set(input, RANDOM);
  }

  const random = new RandomInputs(model, request.random);
  const given = new Map<ValueInfo, HostValue>();
  for (const [input, { read }] of sources) {
    if (read) given.set(input, await readInput(input, read));
  }
  for (const [input, value] of given) random.follow(input, value);
  const values = model.inputs
    .filter((input) => sources.has(input))
    .map(
      (input) =>
        [input, given.has(input) ? (given.get(input) as HostValue) : random.make(input)] as const,
    );
  return {
    feeds: Object.fromEntries(values.map(([{ name }, value]) => [name, value])),
    summary: values.map(([input, value]) => ({
      name: input.name,
      type: input.type,
      dims: value instanceof Tensor ? value.dims : undefined,
      source: (sources.get(input) as Source).label,
    })),
  };
}

/** The dims of random inputs are guesses, so a run that they fail says how to set them. */
export function adviseOnFailure({ summary }: Inputs): (error: unknown) => never {
  return (error) => {
    const hasRandom = summary.some(({ source }) => source === RANDOM.label);
    if (!hasRandom || !(error instanceof SardonyxError) || error.code !== "INVALID_FEED") {
      throw error;
    }
    throw new SardonyxError(
      error.code,
      `${error.message}\nSet the dims of random inputs with --dim or --shape.`,
    );
  };
}

export function printInputs({ summary }: Inputs): string[] {
  return [
    "Inputs",
    ...table(summary.map((input) => [input.name, describeType(input), input.source])),
  ];
}
