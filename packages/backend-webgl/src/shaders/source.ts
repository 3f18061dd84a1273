// The parts that every shader is put together from. No shader has a struct: many Adreno drivers
// keep their members in 16 bits, whatever precision is asked for (KhronosGroup/WebGL#3351).

import type { DataType } from "@sardonyx/core";
import { isWide } from "@sardonyx/core/internal";
import { CONVERSIONS, FLOATS } from "../glsl/floats.ts";
import { INTEGERS } from "../glsl/integers.ts";
import { EXPONENTIALS, TRIGONOMETRY } from "../glsl/maths.ts";
import { fromBits, glslType } from "../glsl/types.ts";

const HEADER = /* glsl */ `#version 300 es
precision highp float;
precision highp int;
precision highp usampler2DArray;

// The width of the target, the number of the first texel of the layer that is drawn, and the texels
// of a layer.
uniform ivec3 target;

// It is never set. A compiler cannot fold what depends on it.
uniform uint opaqueZero;

// This is 0. ANGLE on Metal assumes that no float is infinite, unless a shader calls isnan or
// isinf.
int keepInfinities() {
  float zero = uintBitsToFloat(opaqueZero);
  return int(isnan(zero)) + int(isinf(zero));
}

int ownTexel() {
  return target.y + int(gl_FragCoord.y) * target.x + int(gl_FragCoord.x) + keepInfinities();
}

// An extent is the width, the texels of a layer, and the layers. A layout is the width, the bits of
// its exact reciprocal, the texels of a layer, and the last texel.
ivec4 layoutOf(ivec3 extent) {
  int reciprocal = 0x7f000000 - floatBitsToInt(float(extent.x));
  return ivec4(extent.x, reciprocal, extent.y, extent.y * extent.z - 1);
}

// The spare lanes of a texel read from anywhere, so the number is kept within the texture. The row
// is exact, since the width is a power of two, and a software renderer multiplies much faster than
// it shifts.
ivec3 locate(ivec4 form, int number) {
  int width = form.x;
  float rowsPerTexel = intBitsToFloat(form.y);
  int layerTexels = form.z;
  int texel = int(min(uint(number), uint(form.w)));
  int two = layerTexels + layerTexels;
  int layer = int(texel >= layerTexels) + int(texel >= two) + int(texel >= two + layerTexels);
  texel -= layer * layerTexels;
  int column = texel & (width - 1);
  return ivec3(column, float(texel - column) * rowsPerTexel, layer);
}

uint laneOf(uvec4 texel, int address) {
  uvec2 pair = (address & 2) == 0 ? texel.xy : texel.zw;
  return (address & 1) == 0 ? pair.x : pair.y;
}
`;

/**
 * Declares the texture `name`. `name_texel` reads a texel and `name_at` an element. For a type of
 * one word, `name_four` reads four evenly spaced elements, in one fetch if they are one texel or
 * all the same.
 */
function declareTexture(name: string, type: DataType): string {
  const texture = /* glsl */ `
uniform usampler2DArray ${name}_texture;
uniform ivec3 ${name}_extent;
ivec4 ${name}_layout;
uvec4 ${name}_texel(int number) {
  return texelFetch(${name}_texture, locate(${name}_layout, number), 0);
}
`;
  if (isWide(type)) {
    return /* glsl */ `${texture}
${glslType(type)} ${name}_at(int address) {
  uvec4 texel = ${name}_texel(address >> 1);
  return ${fromBits(type, "(address & 1) == 0 ? texel.xy : texel.zw")};
}`;
  }
  return /* glsl */ `${texture}
uint ${name}_word(int address) { return laneOf(${name}_texel(address >> 2), address); }
${glslType(type)} ${name}_at(int address) { return ${fromBits(type, `${name}_word(address)`)}; }

uvec4 ${name}_four(int address, int gap) {
  uvec4 words = ${name}_texel(address >> 2);
  if (gap != 1 || (address & 3) != 0) {
    words = uvec4(laneOf(words, address));
    for (int lane = 1; lane < 4 && gap != 0; lane++) {
      words = uvec4(words.yzw, ${name}_word(address + lane * gap));
    }
  }
  return words;
}`;
}

/**
 * A whole shader, from parts that define `void shade()`. The compiler drops the functions that it
 * does not call.
 */
export function shaderSource(
  textures: Readonly<Record<string, { type: DataType }>>,
  ...parts: string[]
): string {
  const declarations = Object.entries(textures).map(([name, { type }]) =>
    declareTexture(name, type),
  );
  // Each is read from its uniform once, and not in every turn of a loop.
  const layouts = Object.keys(textures).map((name) => `${name}_layout = layoutOf(${name}_extent);`);
  const main = `void main() {\n${layouts.join("\n")}\nshade();\n}`;
  return [
    HEADER,
    INTEGERS,
    FLOATS,
    CONVERSIONS,
    EXPONENTIALS,
    TRIGONOMETRY,
    ...declarations,
    ...parts,
    main,
  ].join("\n");
}
