// The layers that move pixels.
import { Tensor } from "@sardonyx/core";
import { describeShape, dimsOfShape, type Plan, type Shape, type Site } from "./layer.ts";

function enlarged({ channels, height, width }: Shape, stride: number): Shape {
  return { channels, height: height * stride, width: width * stride };
}

function reduced({ section, input }: Site, stride: number): Shape {
  const { channels, height, width } = input;
  if (height % stride === 0 && width % stride === 0) {
    return { channels, height: height / stride, width: width / stride };
  }
  throw section.invalid(
    `a stride of ${stride} does not divide its input of ${describeShape(input)}`,
    "stride",
  );
}

/** The input, with channels turned into blocks of pixels. */
function spread({ section, input }: Site, stride: number): Shape {
  const channels = input.channels / stride ** 2;
  if (Number.isInteger(channels)) return { ...enlarged(input, stride), channels };
  throw section.invalid(
    `the square of stride=${stride} does not divide its ${input.channels} channels`,
    "stride",
  );
}

export function upsample(site: Site): Plan {
  const { section, input } = site;
  const stride = section.integer("stride", 2);
  const scale = section.number("scale", 1);
  if (stride === 0) throw section.invalid("stride must not be 0", "stride");
  if (stride < 0) {
    const block = [-stride, -stride];
    return {
      shape: reduced(site, -stride),
      build({ graph, inputs }) {
        const means = graph.op("AveragePool", inputs, { kernel_shape: block, strides: block });
        return graph.scale(means, scale * stride ** 2);
      },
    };
  }
  const nearest = {
    mode: "nearest",
    coordinate_transformation_mode: "asymmetric",
    nearest_mode: "floor",
  };
  return {
    shape: enlarged(input, stride),
    build({ graph, inputs: [x] }) {
      return graph.op(
        "Resize",
        [graph.scale(x, scale), "", new Tensor("float32", [1, 1, stride, stride])],
        nearest,
      );
    },
  };
}

export function reorg3d(site: Site): Plan {
  const { section, input } = site;
  const blocksize = section.count("stride", 1);
  const isReversed = section.flag("reverse");
  return {
    shape: isReversed
      ? spread(site, blocksize)
      : { ...reduced(site, blocksize), channels: input.channels * blocksize ** 2 },
    build: ({ graph, inputs }) =>
      graph.op(isReversed ? "DepthToSpace" : "SpaceToDepth", inputs, { blocksize }),
  };
}

/** YOLOv2's form, which reads its input as if that had fewer channels and more pixels. */
export function reorg(site: Site): Plan {
  const { section } = site;
  section.refuseUnless({ flatten: 0, extra: 0 });
  const plain = reorg3d(site);
  if (section.flag("reverse")) return plain;
  const misread = spread(site, section.count("stride", 1));
  return {
    shape: plain.shape,
    build(materials) {
      const { graph, inputs } = materials;
      const moved = plain.build({
        ...materials,
        inputs: [graph.reshape(inputs[0], dimsOfShape(misread))],
      });
      return graph.reshape(moved, dimsOfShape(plain.shape));
    },
  };
}

/** Takes the centre, and maps 0 to 1 onto -1 to 1 unless `noadjust` is set. */
export function crop({ section, input }: Site): Plan {
  const height = section.count("crop_height", 1);
  const width = section.count("crop_width", 1);
  const adjusts = !section.flag("noadjust");
  if (height > input.height || width > input.width) {
    throw section.invalid(`${width} x ${height} does not fit its input of ${describeShape(input)}`);
  }
  const [top, left] = [input.height - height, input.width - width].map((margin) =>
    Math.floor(margin / 2),
  );
  return {
    shape: { channels: input.channels, height, width },
    build({ graph, inputs: [x] }) {
      const centre = graph.op("Slice", [x, [top, left], [top + height, left + width], [2, 3]]);
      return adjusts ? graph.op("Sub", [graph.scale(centre, 2), 1]) : centre;
    },
  };
}
