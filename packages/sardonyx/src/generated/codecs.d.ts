/** What c/codec.h declares. Strings and arrays are addresses in the instance's memory. */
export interface CodecHost {
  fail(reason: number): never;
  announce_size(width: number, height: number): void;
  deliver_pixels(rgba: number): void;
  deliver_exif(exif: number, length: number): void;
}

export interface Codecs {
  readonly memory: { readonly buffer: ArrayBuffer };
  _initialize(): void;
  malloc(bytes: number): number;
  decode_jpeg(file: number, length: number): void;
  decode_png(file: number, length: number): void;
}

export function instantiate(imports: { host: CodecHost; env: object; wasi_snapshot_preview1: object }): Codecs;
