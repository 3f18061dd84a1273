// Types alone: what `InferenceSession.create<Inputs, Outputs>` resolves to.
// `sardonyx inspect --types` prints the two.

import type { Tensor } from "../tensor/tensor.ts";
import type { DeviceTensor } from "./device-tensor.ts";
import type { Feed, GpuFeed } from "./feeds.ts";
import type { RunOptions } from "./options.ts";
import type { NodeTime } from "./reports.ts";
import type { InferenceSession } from "./session.ts";

type NameIn<Values> = keyof Values & string;

type OnDevice<Value> = Value extends Tensor<infer Type> ? DeviceTensor<Type> : never;

type FeedsByName<Inputs> = { readonly [Name in keyof Inputs]: Feed | DeviceTensor | GpuFeed };

/**
 * A tensor passes unless it is known to be of another type. One from a picture, say, has no type
 * that is known.
 */
// biome-ignore format: the two sides of `extends` are read side by side.
type FeedFor<Input, Given> = [Input, Given] extends [Tensor<infer Type>, { readonly type: infer GivenType }]
    ? Type extends GivenType ? Given : Input
    : Input;

/**
 * The compiler shows the sentence when it refuses the feed. Only `never` refuses one of type `any`.
 */
type Refused<Name, Given> = unknown extends Given
  ? never
  : `The model has no input ${Name & string}`;

type Checked<Inputs, Given> = Given & {
  readonly [Name in keyof Given]: Name extends keyof Inputs
    ? FeedFor<Required<Inputs>[Name], Given[Name]>
    : Refused<Name, Given[Name]>;
};

/**
 * A session that knows the names and types of its model's inputs and outputs. Without them it is a
 * plain one, so that a subclass's `create` need not take type arguments.
 */
export type TypedSession<Inputs, Outputs> = unknown extends Inputs
  ? InferenceSession
  : SessionOf<Inputs, Outputs>;

interface SessionOf<Inputs, Outputs> extends InferenceSession {
  /** No call fits this. It lets a typed session stand wherever an `InferenceSession` is wanted. */
  run(feeds: never): Promise<never>;
  run<
    Given extends FeedsByName<Inputs>,
    Wanted extends NameIn<Outputs> = NameIn<Outputs>,
    Kept extends Wanted = never,
  >(
    feeds: Checked<Inputs, Given>,
    options?: Omit<RunOptions, "outputs" | "keep"> & {
      readonly outputs?: readonly Wanted[];
      readonly keep?: readonly Kept[];
    },
  ): Promise<{ [Name in Wanted]: Name extends Kept ? OnDevice<Outputs[Name]> : Outputs[Name] }>;
  profile<Given extends FeedsByName<Inputs>>(feeds: Checked<Inputs, Given>): Promise<NodeTime[]>;
}
