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
  /** One of a Darknet network's two files, without the other. */
  readonly half?: GivenFile;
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

function findNamed(files: readonly GivenFile[], pattern: RegExp): GivenFile | undefined {
  return files.find(({ path }) => pattern.test(path));
}

function darknetFiles(files: readonly GivenFile[]): ModelFiles | undefined {
  const [main, weights] = [findNamed(files, /\.cfg$/i), findNamed(files, /\.weights$/i)];
  return main && weights && { format: "Darknet", main, weights };
}

/** `earlierHalf` is the `half` of the call before, since some file pickers give one file at a time. */
export function sortFiles(files: readonly GivenFile[], earlierHalf?: GivenFile): SortedFiles {
  if (files.length === 0) throw new Error("There are no files in what was dropped.");
  const extras = {
    picture: findNamed(files, PICTURE),
    labels: findNamed(files, LABELS) ?? findNamed(files, /\.txt$/i),
  };

  const onnx = findNamed(files, /\.onnx$/i);
  if (onnx) return { ...extras, model: onnxFiles(onnx, files) };
  const half = findNamed(files, /\.(cfg|weights)$/i);
  if (half) {
    const model = darknetFiles(earlierHalf ? [...files, earlierHalf] : files);
    return model ? { ...extras, model } : { ...extras, half };
  }
  if (extras.picture || extras.labels) return extras;
  // It may be a model by another name. If not, the loader says what it is.
  return { model: onnxFiles(files[0], files) };
}
