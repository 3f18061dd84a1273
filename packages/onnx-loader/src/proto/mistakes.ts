const EXPORT = "export it to ONNX first";

/** The first bytes of the files that get loaded by mistake, read as Latin-1. */
const SIGNATURES: readonly (readonly [RegExp, string])[] = [
  [/^$/, "empty"],
  [
    /^version https:\/\/git-lfs/,
    'a Git LFS pointer; run "git lfs pull", or download the real file',
  ],
  [/^(\/annex\/objects\/|(\.\.\/)*\.git\/annex\/)/, 'a git-annex pointer; run "git annex get"'],
  [
    /^(\xef\xbb\xbf)?\s*<[!?a-z]/i,
    "an HTML or XML page; use the address of the raw file, not of a page about it",
  ],
  [/^PK.*(data\.pkl|\/version|\/\.data\/)/s, `a PyTorch checkpoint (a zip archive); ${EXPORT}`],
  [
    /^PK[^ -~]{2}/,
    `a zip archive; unpack it, or if it is a PyTorch or Keras checkpoint, ${EXPORT}`,
  ],
  [/^\x80[^ -~]/, `a Python pickle, such as an old PyTorch checkpoint; ${EXPORT}`],
  [/^GGUF/, "a GGUF file, which is for llama.cpp; look for an ONNX export of the model"],
  [/^.{4}TFL3/s, "a TFLite model; convert it to ONNX first"],
  [
    /^.{4}ORTM/s,
    "an .ort file, which only onnxruntime reads; use the .onnx file that it was made from",
  ],
  [/^.{4}\0{4}\{/s, `a safetensors file, which holds weights but no graph; ${EXPORT}`],
  [/^\x89HDF/, `an HDF5 file, such as a Keras model; ${EXPORT}`],
  [/^[^ -~]\x8b/, "a gzip archive; unpack it"],
  [/^.{257}ustar/s, "a tar archive; unpack it"],
  [/^\x93NUMPY/, "a NumPy array"],
  [/^(\x89PNG|\xff\xd8\xff)/, "a picture"],
  [/^\s*[{[][ -~\s]*$/, "JSON text, such as a configuration or a server's error message"],
  [/^[ -~\s]+$/, "plain text, such as a server's error message"],
];

const HEAD_LENGTH = 512;

/**
 * What a file is, to follow "is", if it looks like something other than ONNX. A valid model can
 * match by chance.
 */
export function identifyMistake(bytes: Uint8Array): string | undefined {
  const head = String.fromCharCode(...bytes.subarray(0, HEAD_LENGTH));
  return SIGNATURES.find(([signature]) => signature.test(head))?.[1];
}
