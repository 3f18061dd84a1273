// The parts that every shader is put together from.
import type { DataType } from "@sardonyx/core";
import { CONVERSIONS, FLOATS } from "../glsl/floats.ts";
import { INTEGERS } from "../glsl/integers.ts";
import { EXPONENTIALS, TRIGONOMETRY } from "../glsl/maths.ts";
import { fromBits, glslType } from "../glsl/types.ts";
import { isWide } from "../words.ts";

const HEADER = /* glsl */ `#version 300 es
precision highp float;
precision highp int;
precision highp usampler2DArray;

// The width of the target, the number of the first texel of the layer that is drawn, and the texels of a layer.
uniform ivec3 target;

int ownTexel() { return target.y + int(gl_FragCoord.y) * target.x + int(gl_FragCoord.x); }

// A layout is the width as a shift and as a mask, the texels of a layer, and the last texel. The spare lanes of a
// texel read from anywhere, so the number is kept within the texture.
ivec3 locate(ivec4 form, int number) {
  int texel = int(min(uint(number), uint(form.w)));
  int layer = int(texel >= form.z) + int(texel >= 2 * form.z) + int(texel >= 3 * form.z);
  texel -= layer * form.z;
  return ivec3(texel & form.y, texel >> form.x, layer);
}

uint laneOf(uvec4 texel, int address) {
  uvec2 pair = (address & 2) == 0 ? texel.xy : texel.zw;
  return (address & 1) == 0 ? pair.x : pair.y;
}
`;

/** A whole shader. The compiler drops the functions that it does not call. */
export function shaderSource(...parts: readonly string[]): string {
  return [HEADER, INTEGERS, FLOATS, CONVERSIONS, EXPONENTIALS, TRIGONOMETRY, ...parts].join("\n");
}

/**
 * Declares the texture `name`. `name_texel` reads a texel and `name_at` an element. For a type of one word,
 * `name_four` reads four evenly spaced elements, in one fetch if they are one texel or all the same.
 */
export function declareTexture(name: string, type: DataType): string {
  const texture = /* glsl */ `
uniform usampler2DArray ${name}_texture;
uniform ivec4 ${name}_layout;
uvec4 ${name}_texel(int number) { return texelFetch(${name}_texture, locate(${name}_layout, number), 0); }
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
    for (int lane = 1; lane < 4 && gap != 0; lane++) words = uvec4(words.yzw, ${name}_word(address + lane * gap));
  }
  return words;
}`;
}
