import type { Tensor } from "@sardonyx/core";
import { Einsum } from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { BIG, float32, int64, ramp } from "../tensors.ts";

function computes(title: string, equation: string, inputs: Tensor[], result: Tensor) {
  return spec(Einsum, title, { attributes: { equation }, inputs, expected: [result] });
}

function refuses(title: string, equation: string, inputs: Tensor[], error: RegExp) {
  return spec(Einsum, `refuses ${title}`, { attributes: { equation }, inputs, error });
}

export const einsumCases = [
  computes(
    "multiplies matrices",
    "ij, jk -> ki",
    [ramp(2, 2), ramp(2, 2)],
    float32([7, 15, 10, 22], [2, 2]),
  ),
  computes(
    "scores attention",
    "bqd,bkd->bqk",
    [ramp(2, 1, 2), ramp(2, 2, 2)],
    float32([5, 11, 39, 53], [2, 1, 2]),
  ),
  computes("sums two labels at once", "aij,ji->a", [ramp(2, 2, 2), ramp(2, 2)], float32([29, 69])),
  computes(
    "keeps several rows",
    "abk,k->ba",
    [ramp(2, 2, 2), ramp(2)],
    float32([5, 17, 11, 23], [2, 2]),
  ),
  computes(
    "makes an outer product",
    "i,j",
    [ramp(2), ramp(3)],
    float32([1, 2, 3, 2, 4, 6], [2, 3]),
  ),
  computes(
    "sorts capitals first in an implicit output",
    "aB",
    [ramp(2, 3)],
    float32([1, 4, 2, 5, 3, 6], [3, 2]),
  ),
  computes("takes a trace", "ii", [ramp(3, 3)], float32(15)),
  computes(
    "takes a diagonal of axes that are apart",
    "iji->ji",
    [ramp(2, 2, 2)],
    float32([1, 6, 3, 8], [2, 2]),
  ),
  computes("takes a diagonal of three axes", "iii->i", [ramp(2, 2, 2)], float32([1, 8])),
  computes(
    "broadcasts ellipses",
    "...i,...i",
    [ramp(2, 1, 2), ramp(2, 2)],
    float32([5, 11, 11, 25], [2, 2]),
  ),
  computes(
    "broadcasts a summed label",
    "ij,jk->ik",
    [ramp(2, 1), ramp(3, 1)],
    float32([6, 12], [2, 1]),
  ),
  computes(
    "keeps a label for a later operand",
    "i,ij,i->j",
    [ramp(2), ramp(2, 2), ramp(2)],
    float32([13, 18]),
  ),
  computes("takes scalars", ",i->", [float32(2), ramp(3)], float32(12)),
  computes(
    "sums an empty axis",
    "ijk,jkl->il",
    [ramp(1, 0, 2), ramp(0, 2, 2)],
    float32([0, 0], [1, 2]),
  ),
  computes("keeps int64 exact", "i,i", [int64([BIG, 1]), int64([2, 1])], int64(2n * BIG + 1n)),
  refuses(
    "sizes that match only once merged",
    "aij,ij->a",
    [ramp(1, 2, 3), ramp(3, 2)],
    /has sizes|broadcast/,
  ),
  refuses("an oblong diagonal", "ii->i", [ramp(2, 3)], /not square|reshaped/),
  refuses("a term of another rank", "ij->i", [ramp(2)], /does not fit/),
  refuses("too few terms", "i", [ramp(2), ramp(2)], /terms/),
  refuses("an unknown output label", "i->j", [ramp(2)], /label of the output/),
  refuses("a broken ellipsis", "..i->i", [ramp(2)], /malformed/),
];
