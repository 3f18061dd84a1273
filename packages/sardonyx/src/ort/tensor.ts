import { Tensor as CoreTensor, type DataOf, type DataType as ElementType } from "@sardonyx/core";
import { messageOf } from "@sardonyx/core/plugin";
import { invalid } from "../invalid.ts";
import { type ImageSource, toDataUrl, toHostImageData } from "./canvas.ts";
import { type FromImageOptions, readImage, type ToImageOptions, writeImage } from "./image.ts";

type PlainValues = readonly (number | bigint | boolean | string)[];

export type TypedTensor<T extends ElementType> = Tensor<T>;
export type OnnxValue = Tensor;

export declare namespace Tensor {
  type Type = ElementType;
  type DataTypeMap = DataOf;
  type DataType = DataOf[ElementType];
  type DataLocation = "cpu" | "cpu-pinned" | "none";
}

function checked<T extends ElementType>(args: unknown[]): CoreTensor<T> {
  try {
    return Reflect.construct(CoreTensor, args);
  } catch (cause) {
    throw new TypeError(messageOf(cause), { cause });
  }
}

function refuseGpuData(): never {
  throw invalid(
    "A tensor cannot be made of GPU memory. Download the data, and pass it to new Tensor(type, data, dims).",
  );
}

export class Tensor<T extends ElementType = ElementType> {
  readonly type: T;
  /** Transformers.js assigns it. */
  dims: readonly number[];
  readonly size: number;
  // Programs read these two under onnxruntime's names, as when a tensor has been posted to a worker.
  private cpuData: DataOf[T] | undefined;
  private dataLocation: Tensor.DataLocation = "cpu";

  constructor(type: T, data: DataOf[T] | Uint8ClampedArray | PlainValues, dims?: readonly number[]);
  constructor(data: DataOf[T] | Uint8ClampedArray | readonly string[] | readonly boolean[], dims?: readonly number[]);
  constructor(...args: unknown[]) {
    const { type, data, dims, size } = checked<T>(args);
    this.type = type;
    this.cpuData = data;
    this.dims = dims;
    this.size = size;
  }

  static async fromImage(image: ImageSource, options: FromImageOptions = {}): Promise<Tensor<"float32" | "uint8">> {
    const { type, data, dims } = await readImage(image, options);
    return new Tensor(type, data, dims);
  }

  static fromPinnedBuffer<T extends ElementType>(type: T, buffer: DataOf[T], dims?: readonly number[]): Tensor<T> {
    const tensor = new Tensor(type, buffer, dims);
    tensor.dataLocation = "cpu-pinned";
    return tensor;
  }

  static readonly fromTexture: (...args: unknown[]) => never = refuseGpuData;
  static readonly fromGpuBuffer: (...args: unknown[]) => never = refuseGpuData;
  static readonly fromMLTensor: (...args: unknown[]) => never = refuseGpuData;

  get data(): DataOf[T] {
    if (!this.cpuData) throw invalid("The tensor is disposed.");
    return this.cpuData;
  }

  get location(): Tensor.DataLocation {
    return this.dataLocation;
  }

  async getData(_releaseData?: boolean): Promise<DataOf[T]> {
    return this.data;
  }

  /** The same data under other dims. */
  reshape(dims: readonly number[]): Tensor<T> {
    return new Tensor(this.type, this.data, dims);
  }

  dispose(): void {
    this.cpuData = undefined;
    this.dataLocation = "none";
  }

  /** Where the host has no ImageData, the result is a plain object with its fields. */
  toImageData(options: ToImageOptions = {}): ImageData {
    return toHostImageData(writeImage(new CoreTensor(this.type, this.data, this.dims), options));
  }

  toDataURL(options: ToImageOptions = {}): string {
    return toDataUrl(this.toImageData(options));
  }
}
