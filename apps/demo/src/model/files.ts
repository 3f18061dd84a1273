// Tells what each of the user's files is for.

export interface GivenFile {
  /** With its folders, if a folder was dropped. */
  readonly path: string;
  readonly data: Blob;
}

export type ModelFiles =
  | { readonly format: "ONNX"; readonly main: GivenFile; readonly externalData: readonly GivenFile[] }
  | { readonly format: "Darknet"; readonly main: GivenFile; readonly weights: GivenFile };

interface SortedFiles {
  readonly model?: ModelFiles;
  readonly picture?: GivenFile;
  readonly labels?: GivenFile;
}

const PICTURE = /\.(png|jpe?g|webp|gif|bmp|avif|heic)$/i;
const LABELS = /(\.names|(label|class|synset)[^/]*\.txt)$/i;

/** External data is named relative to the model's folder. */
function onnxFiles(main: GivenFile, files: readonly GivenFile[]): ModelFiles {
  const folder = main.path.slice(0, main.path.lastIndexOf("/") + 1);
  const beside = files.filter((file) => file !== main && file.path.startsWith(folder));
  const externalData = beside.map(({ path, data }) => ({ path: path.slice(folder.length), data }));
  return { format: "ONNX", main, externalData };
}

export function sortFiles(files: readonly GivenFile[]): SortedFiles {
  if (files.length === 0) throw new Error("There are no files in what was dropped.");
  const named = (pattern: RegExp) => files.find(({ path }) => pattern.test(path));
  const [onnx, cfg, weights] = [/\.onnx$/i, /\.cfg$/i, /\.weights$/i].map(named);
  const extras = { picture: named(PICTURE), labels: named(LABELS) ?? named(/\.txt$/i) };

  if (onnx) return { ...extras, model: onnxFiles(onnx, files) };
  if (cfg && weights) return { ...extras, model: { format: "Darknet", main: cfg, weights } };
  if (cfg || weights) {
    const missing = cfg ? ".weights" : ".cfg";
    throw new Error(
      `A Darknet network is two files. Give its ${missing} file together with ${(cfg ?? weights)?.path}.`,
    );
  }
  if (extras.picture || extras.labels) return extras;
  // It may be a model by another name. If not, the loader says what it is.
  return { model: onnxFiles(files[0], files) };
}
