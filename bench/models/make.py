"""Makes the benchmark's models, each as a case in the ONNX backend-test layout.

usage: make.py FOLDER [NAME ...]
needs: torch, torchvision, transformers, onnx, onnxruntime
for smollm2 also: onnxruntime-genai, onnx-ir, gguf
"""

import sys
from pathlib import Path

import decoder
import hub
import kernels
import language
import zoo

MAKERS = zoo.MAKERS | hub.MAKERS | decoder.MAKERS | kernels.MAKERS | language.MAKERS


def main(cache, names):
    failures = 0
    for name in names:
        print(f"Making {name}")
        folder = cache / name
        folder.mkdir(parents=True, exist_ok=True)
        try:
            MAKERS[name](name, folder)
        except OSError as error:
            # The Hub or a package is out of reach, and the other models can still be made.
            print(f"Cannot make {name}: {error}")
            failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(MAKERS):
        sys.exit(f"{__doc__}names: {' '.join(MAKERS)}")
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:] or MAKERS))
