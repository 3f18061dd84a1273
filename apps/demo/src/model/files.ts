// Tells what each of the visitor's files is for.

/**
 * In the order in which they are listed. A file of no known kind may be a model's data, or a model
 * by another name.
 */
export const KINDS = ["onnx", "cfg", "weights", "data", "labels", "picture", "unknown"] as const;

export type Kind = (typeof KINDS)[number];

export interface GivenFile {
  /** With its folders, if a folder was dropped. */
  readonly path: string;
  readonly data: Blob;
  readonly kind: Kind;
}

export interface ModelFiles {
  readonly main: GivenFile;
  /** Only a Darknet network has these. */
  readonly weights?: GivenFile;
  /** The files that the model itself names, by its names for them. */
  readonly named: ReadonlyMap<string, GivenFile>;
}

const ENDINGS: readonly (readonly [RegExp, Kind])[] = [
  [/\.onnx$/i, "onnx"],
  [/\.cfg$/i, "cfg"],
  [/\.weights$/i, "weights"],
  [/\.(onnx_)?data(_\d+)?$/i, "data"],
  [/\.(names|txt|labels)$/i, "labels"],
  [/\.(png|jpe?g|jfif|webp|gif|bmp|avif|heic)$/i, "picture"],
];

export function givenFile(path: string, data: Blob): GivenFile {
  const byEnding = ENDINGS.find(([pattern]) => pattern.test(path))?.[1];
  return { path, data, kind: byEnding ?? (data.type.startsWith("image/") ? "picture" : "unknown") };
}

/** Without its folders. Models that were saved on Windows have backslashes. */
export function nameOf(path: string): string {
  return path.replace(/^.*[\\/]/s, "");
}

export function partsOf({ main, weights, named }: ModelFiles): GivenFile[] {
  return [main, ...(weights ? [weights] : []), ...named.values()];
}

/** A model's folder may have other text files, such as a licence or a vocabulary. */
export function likeliestLabels(files: readonly GivenFile[]): GivenFile | undefined {
  const texts = files.filter(({ kind }) => kind === "labels");
  return texts.find(({ path }) => /\.names$|label|class|synset/i.test(nameOf(path))) ?? texts[0];
}
