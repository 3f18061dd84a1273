// Requests that differ from one another, so that an answer which goes to the wrong client is seen
// to be wrong.

import { Tensor } from "@sardonyx/core";
import { compareValues } from "@sardonyx/core/diff";
import { readFacts, readValues } from "../cases.ts";
import { ARRAYS, feedsOf, open, type Value, type Values } from "../runtimes.ts";
import { decode, encode, type Message } from "./wire.ts";

const SAMPLE_COUNT = 16;

export interface Sample {
  readonly request: Message;
  isRight(headers: Headers, body: ArrayBuffer): boolean;
}

function rotate({ type, dims, data }: Value, steps: number): Value {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  const split = steps * data.BYTES_PER_ELEMENT;
  const rotated = new Uint8Array(Buffer.concat([bytes.subarray(split), bytes.subarray(0, split)]));
  return { type, dims, data: new ARRAYS[type](rotated.buffer) };
}

function sampleOf(request: Message, expected: Values, tolerance: { scale: number }): Sample {
  const toTensor = ({ type, data, dims }: Value) => new Tensor(type, data, dims);
  const knownRight: Buffer[] = [];
  return {
    request,
    isRight(headers, body) {
      // Comparing bytes is quick, which leaves the processor to the server.
      const bytes = Buffer.from(body);
      if (knownRight.some((known) => known.equals(bytes))) return true;
      const outputs = decode("outputs", headers, body);
      const isRight = Object.entries(expected).every(
        ([name, value]) =>
          name in outputs && !compareValues(toTensor(outputs[name]), toTensor(value), tolerance),
      );
      if (isRight) knownRight.push(bytes);
      return isRight;
    },
  };
}

/**
 * Each is the case's first data set with its first input rotated. The right answers are
 * onnxruntime-node's.
 */
export async function makeSamples(folder: string): Promise<Sample[]> {
  const reference = await open("onnxruntime-node", folder, 1);
  const [first, ...others] = readValues(folder, "input");
  const samples: Sample[] = [];
  for (let steps = 0; steps < SAMPLE_COUNT; steps++) {
    const feeds = feedsOf(reference, [rotate(first, steps), ...others]);
    samples.push(sampleOf(encode("inputs", feeds), await reference.run(feeds), readFacts(folder)));
  }
  return samples;
}
