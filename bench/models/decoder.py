"""Exports distilgpt2 with its key and value cache as inputs and outputs, by Optimum's names."""

import numpy as np
import torch
import transformers

from cases import open_reference, write_case
from quantise import quantise_as_named

REPOSITORY = "distilbert/distilgpt2"
LAYERS, HEADS, HEAD_SIZE = 6, 12, 64
PROMPT_TOKENS, CACHED_TOKENS = 32, 100
CACHE = [f"{layer}.{kind}" for layer in range(LAYERS) for kind in ("key", "value")]
PAST = [f"past_key_values.{name}" for name in CACHE]
PRESENT = [f"present.{name}" for name in CACHE]
TEXT = (
    "The lighthouse stood at the end of a long stone pier, and every evening the keeper climbed its stairs to light "
    "the lamp. One night in the middle of winter a small boat came out of the fog with nobody at the oars. He pulled "
    "it ashore and found a wooden box under the seat, wrapped in sailcloth and tied with red string. Inside were a "
    "compass, a map of an island that he had never heard of, and a letter addressed to him in his own handwriting. "
    "He read it twice, put on his coat, and walked into the village to wake his sister."
)


def project(layer, x):
    return x @ layer.weight + layer.bias


class Decoder(torch.nn.Module):
    """GPT-2's forward pass over plain tensors: transformers' cache and mask cannot be traced."""

    def __init__(self, model):
        super().__init__()
        self.body, self.head = model.transformer, model.lm_head

    def forward(self, input_ids, attention_mask, position_ids, *past):
        total = attention_mask.shape[1]
        positions = torch.arange(total)
        causal = positions[None, :] <= positions[total - input_ids.shape[1] :, None]
        visible = causal[None, None] & (attention_mask[:, None, None, :] > 0)
        mask = torch.where(visible, 0.0, torch.finfo(torch.float32).min)

        x = self.body.wte(input_ids) + self.body.wpe(position_ids)
        present = []
        for block, past_key, past_value in zip(self.body.h, past[0::2], past[1::2], strict=True):
            parts = project(block.attn.c_attn, block.ln_1(x)).split(HEADS * HEAD_SIZE, dim=2)
            query, key, value = (
                part.view(*x.shape[:2], HEADS, HEAD_SIZE).transpose(1, 2) for part in parts
            )
            key, value = torch.cat([past_key, key], dim=2), torch.cat([past_value, value], dim=2)
            present += [key, value]
            weights = (query @ key.transpose(2, 3) / HEAD_SIZE**0.5 + mask).softmax(dim=-1)
            mixed = (weights @ value).transpose(1, 2).reshape(*x.shape[:2], HEADS * HEAD_SIZE)
            x = x + project(block.attn.c_proj, mixed)
            x = x + project(block.mlp.c_proj, block.mlp.act(project(block.mlp.c_fc, block.ln_2(x))))
        return self.head(self.body.ln_f(x)), *present


def step_feeds(tokens, cache=None):
    cache = cache or [np.zeros((1, HEADS, 0, HEAD_SIZE), np.float32)] * len(CACHE)
    cached = cache[0].shape[2]
    return {
        "input_ids": np.array([tokens], np.int64),
        "attention_mask": np.ones((1, cached + len(tokens)), np.int64),
        "position_ids": np.arange(cached, cached + len(tokens), dtype=np.int64)[None],
        **dict(zip(PAST, cache, strict=True)),
    }


def export_float(path, tokens):
    model = transformers.GPT2LMHeadModel.from_pretrained(REPOSITORY).eval()
    decoder = Decoder(model).eval()
    with torch.no_grad():
        logits, *cache = decoder(*map(torch.from_numpy, step_feeds(tokens).values()))
        torch.testing.assert_close(
            logits, model(torch.tensor([tokens])).logits, rtol=1e-4, atol=1e-3
        )
    example = step_feeds(tokens[:2], [part.numpy() for part in cache])
    axes = {
        **{name: {0: "batch", 1: "sequence"} for name in ("input_ids", "position_ids", "logits")},
        "attention_mask": {0: "batch", 1: "total"},
        **{name: {0: "batch", 2: "past"} for name in PAST},
        **{name: {0: "batch", 2: "total"} for name in PRESENT},
    }
    torch.onnx.export(
        decoder,
        tuple(map(torch.from_numpy, example.values())),
        path,
        input_names=list(example),
        output_names=["logits", *PRESENT],
        dynamic_axes=axes,
        opset_version=17,
        dynamo=False,
    )


def make_decoder(name, folder):
    """Data set 0 is one decoding step with a full cache, and 1 is the prompt with an empty one."""
    path = folder / "model.onnx"
    tokens = transformers.AutoTokenizer.from_pretrained(REPOSITORY)(TEXT).input_ids
    export_float(path, tokens)
    quantise_as_named(name, path)
    cache = open_reference(folder).run(PRESENT, step_feeds(tokens[:CACHED_TOKENS]))
    data_sets = [step_feeds([tokens[CACHED_TOKENS]], cache), step_feeds(tokens[:PROMPT_TOKENS])]
    write_case(folder, data_sets)


MAKERS = dict.fromkeys(["distilgpt2", "distilgpt2-int8", "distilgpt2-q4"], make_decoder)
