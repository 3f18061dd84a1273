"""Exports SmolLM2-135M-Instruct with onnxruntime-genai's model builder, and as GGUF for llama.cpp."""

import importlib.util
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import transformers
from huggingface_hub import snapshot_download

from cases import FLOAT_TOLERANCE, write_case
from decoder import TEXT

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHECKED_TOKENS = 20
EMBEDDINGS_TOO = "op_types_to_quantize=MatMul/Gather"
# The builder's precision and options, and the tolerance. Level 4 rounds activations to 8 bits in
# each of 30 layers.
FORMS = {
    "smollm2-float": ("fp32", [], FLOAT_TOLERANCE),
    "smollm2-q4": ("int4", [EMBEDDINGS_TOO, "accuracy_level=4"], 0.2),
    "smollm2-q4-exact": ("int4", [EMBEDDINGS_TOO, "accuracy_level=0"], FLOAT_TOLERANCE),
}


def require(*modules):
    missing = [name.replace("_", "-") for name in modules if not importlib.util.find_spec(name)]
    if missing:
        raise OSError(f"run {sys.executable} -m pip install {' '.join(missing)}")


def download():
    return Path(
        snapshot_download(REPOSITORY, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    )


def export(name, folder):
    """Data set 0 is a prompt with empty caches."""
    require("onnxruntime_genai", "onnx_ir")
    precision, options, scale = FORMS[name]
    with tempfile.TemporaryDirectory() as cache:
        builder = [
            sys.executable,
            "-m",
            "onnxruntime_genai.models.builder",
            "-i",
            download(),
            "-o",
            folder,
        ]
        choices = [
            "-c",
            cache,
            "-p",
            precision,
            "-e",
            "cpu",
            "--extra_options",
            "hf_token=false",
            *options,
        ]
        subprocess.run([*builder, *choices], check=True)
    sizes = json.loads((folder / "genai_config.json").read_text())["model"]["decoder"]
    empty = np.zeros((1, sizes["num_key_value_heads"], 0, sizes["head_size"]), np.float32)
    layers = range(sizes["num_hidden_layers"])
    caches = {
        f"past_key_values.{layer}.{kind}": empty for layer in layers for kind in ("key", "value")
    }
    ids = np.array(
        [transformers.AutoTokenizer.from_pretrained(folder)(TEXT).input_ids[:CHECKED_TOKENS]],
        np.int64,
    )
    write_case(
        folder, [{"input_ids": ids, "attention_mask": np.ones_like(ids), **caches}], scale=scale
    )


def write_gguf(_name, folder):
    """In Q4_0. The heads are not reordered for llama.cpp's rotary embedding, so the file is good
    for timing only.
    """
    require("gguf")
    import gguf
    from safetensors.torch import load_file

    source = download()
    config = json.loads((source / "config.json").read_text())
    tokenizer = json.loads((source / "tokenizer.json").read_text())["model"]

    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(tokenizer["vocab"], key=tokenizer["vocab"].get))
    writer.add_token_merges(
        [merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(source / "model.safetensors").items():
        kind = gguf.GGMLQuantizationType.Q4_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        data = gguf.quants.quantize(tensor.float().numpy(), kind)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    (folder / "data.json").write_text("{}")


MAKERS = dict.fromkeys(FORMS, export) | {"smollm2-gguf": write_gguf}
