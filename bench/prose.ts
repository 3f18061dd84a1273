import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import { hasModel } from "./models.ts";

/**
 * A story that a model wrote for this benchmark, in a model's tokens. It repeats if it is too
 * short.
 */
export function proseTokens(cache: string, model: string, count: number): number[] {
  if (!hasModel(cache, model)) return [];
  const json = (name: string) => JSON.parse(readFileSync(join(cache, model, name), "utf8"));
  const tokenizer = new Tokenizer(json("tokenizer.json"), json("tokenizer_config.json"));
  const { ids } = tokenizer.encode(readFileSync(join(import.meta.dirname, "prose.txt"), "utf8"));
  return Array.from({ length: count }, (_, index) => ids[index % ids.length]);
}
