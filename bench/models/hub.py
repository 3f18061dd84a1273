"""Downloads all-MiniLM-L6-v2 as Transformers.js runs it."""

import shutil

import transformers
from huggingface_hub import hf_hub_download

from cases import write_case
from decoder import TEXT

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = {
    "all-minilm": "onnx/model.onnx",
    "all-minilm-int8": "onnx/model_quantized.onnx",
}


def download(name, folder):
    shutil.copyfile(hf_hub_download(REPOSITORY, FILES[name]), folder / "model.onnx")
    tokenizer = transformers.AutoTokenizer.from_pretrained(REPOSITORY)
    write_case(folder, [dict(tokenizer([TEXT], return_tensors="np", return_token_type_ids=True))])


MAKERS = dict.fromkeys(FILES, download)
