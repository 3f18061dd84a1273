import type { Plan, Site } from "./layer.ts";
import { readStepping, windowShape } from "./window.ts";

function pool(
  { section, input }: Site,
  operator: "MaxPool" | "AveragePool",
  antialiasing: number,
): Plan {
  const { strides, shapeAfter, finish } = readStepping(section, antialiasing);
  const size = section.count("size", section.count("stride", 1));
  const padding = section.integer("padding", size - 1, 0);
  const before = Math.floor(padding / 2);
  const after = padding - before;
  if (after >= size) {
    throw section.unsupported(`padding=${padding} leaves windows that hold no pixel`, "padding");
  }
  const attributes = { kernel_shape: [size, size], strides, pads: [before, before, after, after] };
  return {
    shape: shapeAfter(windowShape(section, input, size, padding, strides)),
    build: ({ graph, inputs }) =>
      finish(graph, graph.op(operator, inputs, attributes), input.channels),
  };
}

/** Output channel g is the maximum of channels g, g + `channels`, and so on. */
function maximumOverChannels({ section, input }: Site, channels: number): Plan {
  if (channels > input.channels) {
    throw section.invalid(
      `out_channels=${channels} exceeds its ${input.channels} input channels`,
      "out_channels",
    );
  }
  section.refuseUnless({ antialiasing: 0 });
  for (const key of ["size", "stride", "stride_x", "stride_y", "padding"]) section.text(key);
  const { height, width } = input;
  const rounds = Math.ceil(input.channels / channels);
  const missing = rounds * channels - input.channels;
  return {
    shape: { channels, height, width },
    build({ graph, inputs: [x] }) {
      // A short last round is filled from the first, which changes no maximum.
      const filled =
        missing > 0 ? graph.concat([x, graph.slice(x, 1, channels - missing, channels)], 1) : x;
      const byRound = graph.reshape(filled, [rounds, channels, height, width]);
      return graph.op("ReduceMax", [byRound], { axes: [1], keepdims: 0 });
    },
  };
}

export function maxpool(site: Site): Plan {
  const { section } = site;
  section.refuseUnless({ maxpool_zero_nonmax: 0 });
  const channels = section.count("out_channels", 1);
  if (section.flag("maxpool_depth")) return maximumOverChannels(site, channels);
  return pool(site, "MaxPool", section.integer("antialiasing", 0));
}

export function localAvgpool(site: Site): Plan {
  return pool(site, "AveragePool", 0);
}

export function avgpool({ input: { channels } }: Site): Plan {
  return {
    shape: { channels, height: 1, width: 1 },
    build: ({ graph, inputs }) => graph.op("GlobalAveragePool", inputs),
  };
}
