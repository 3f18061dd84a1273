// Runs examples/chat.ts on a model that answers by rote: the length of its cache decides the next
// token.
import { afterAll, expect, test } from "bun:test";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { floats, info, ints, model, node, tensor } from "../helpers/files.ts";
import { BUN, CONDITIONS, DENO, inWorkspace } from "../helpers/hosts.ts";

// Byte-level tokens. "Ã©" are the two bytes of "é", and "ě" is the escape character.
const VOCABULARY = ["$", "q", ":", "Ã", "©", "ě", "a", "b"];
// The whole conversation. "$" ends a turn.
const SCRIPT = [..."q:Ã©ěa$q:b$q:aaa"].map((token) => VOCABULARY.indexOf(token));
const CONTEXT = 15;

const scores = SCRIPT.flatMap((wanted) => VOCABULARY.map((_, token) => Number(token === wanted)));
const FILES = {
  "model.onnx": model({
    inputs: [
      info("input_ids", "int64", ["batch_size", "sequence_length"]),
      info("attention_mask", "int64", ["batch_size", "total_sequence_length"]),
      info("position_ids", "int64", ["batch_size", "sequence_length"]),
      info("past_key_values.0.key", "int64", ["batch_size", "past_sequence_length"]),
    ],
    initializers: [
      tensor("scores", floats(scores, [SCRIPT.length, VOCABULARY.length])),
      tensor("axes", ints([0])),
    ],
    nodes: [
      node("Concat", ["past_key_values.0.key", "input_ids"], ["present.0.key"], { axis: 1 }),
      node("Shape", ["present.0.key"], ["length"], { start: 1 }),
      node("Gather", ["scores", "length"], ["row"]),
      node("Unsqueeze", ["row", "axes"], ["logits"]),
    ],
    outputs: ["logits", "present.0.key"],
  }),
  "genai_config.json": JSON.stringify({
    model: { decoder: { filename: "model.onnx" }, context_length: CONTEXT, eos_token_id: [0] },
  }),
  "tokenizer.json": JSON.stringify({
    added_tokens: [],
    normalizer: null,
    pre_tokenizer: { type: "ByteLevel" },
    post_processor: null,
    decoder: { type: "ByteLevel" },
    model: {
      type: "BPE",
      vocab: Object.fromEntries(VOCABULARY.map((token, id) => [token, id])),
      merges: [],
    },
  }),
  "tokenizer_config.json": "{}",
  "chat_template.jinja":
    "{% for m in messages %}{{ m.content + (':' if m.role == 'user' else '$') }}{% endfor %}",
};

const folder = mkdtempSync(join(tmpdir(), "sardonyx-chat-"));
for (const [name, content] of Object.entries(FILES)) writeFileSync(join(folder, name), content);
afterAll(() => rmSync(folder, { recursive: true }));

function chat(host, path, input) {
  const command = [...host, inWorkspace("examples/chat.ts"), path];
  const { exitCode, stdout, stderr } = Bun.spawnSync(command, { stdin: Buffer.from(input) });
  return { exitCode, stdout: `${stdout}`, stderr: `${stderr}` };
}

for (const [name, host] of Object.entries({ Bun: BUN, Deno: DENO })) {
  test.skipIf(CONDITIONS.length > 0 && name === "Deno")(
    `the chat takes turns until its context is full, on ${name}`,
    () => {
      expect(chat(host, folder, "q\nq\nq\nq\n")).toEqual({
        exitCode: 0,
        stdout: "> éa\n> b\n> aa\n> éa\n> \n",
        stderr: `The model's context of ${CONTEXT} tokens is full. A new conversation starts here.\n`,
      });
    },
  );
}

test("the chat says what a wrong folder lacks", () => {
  const { exitCode, stderr } = chat(BUN, import.meta.dir, "");
  expect(exitCode).toBe(1);
  expect(stderr).toContain("is not a chat model from the model builder. Its genai_config.json");
});
