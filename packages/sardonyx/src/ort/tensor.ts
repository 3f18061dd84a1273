import {
  Tensor as CoreTensor,
  type DataOf,
  type DeviceTensor,
  type DataType as ElementType,
  type GpuFeed,
} from "@sardonyx/core";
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
  type DataLocation = "cpu" | "cpu-pinned" | "none" | "gpu-buffer";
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
    "A tensor cannot be made of that memory. Use Tensor.fromGpuBuffer, or download the data and pass it to new Tensor.",
  );
}

interface FromGpuBufferOptions<T extends ElementType> {
  /** The default is float32. */
  readonly dataType?: T;
  readonly dims: readonly number[];
  /** What `getData` and `dispose` call. */
  readonly download?: () => Promise<DataOf[T]>;
  readonly dispose?: () => void;
}

/** Where the data of a tensor on the GPU is. */
export interface GpuData<T extends ElementType = ElementType>
  extends Pick<FromGpuBufferOptions<T>, "download" | "dispose"> {
  /** What a session is fed in the tensor's place. */
  readonly source: DeviceTensor | GpuFeed;
}

/** It is kept apart from the tensors, which programs clone and post. */
export const gpuData = new WeakMap<object, GpuData>();

/** A tensor with the fields of these elements, and no data. */
export function tensorLike<T extends ElementType>({
  type,
  dims,
}: {
  type: T;
  dims: readonly number[];
}): Tensor<T> {
  const size = dims.reduce((product, length) => product * length, 1);
  return Object.assign(new Tensor("bool", []), {
    type,
    dims: [...dims],
    size,
  }) as unknown as Tensor<T>;
}

export function tensorOnGpu(data: GpuData): Tensor {
  const tensor = Object.assign(tensorLike(data.source), {
    cpuData: undefined,
    dataLocation: "gpu-buffer",
  });
  gpuData.set(tensor, data);
  return tensor;
}

/** It borrows the buffer, and so can be used only until the original is disposed. */
function reshapedOnGpu(original: Tensor, dims: readonly number[]): Tensor {
  const { type, size } = original;
  const { download } = gpuData.get(original) as GpuData;
  const source = {
    type,
    dims: [...dims],
    get gpuBuffer() {
      return original.gpuBuffer;
    },
  };
  const reshaped = tensorOnGpu({ source, download });
  if (reshaped.size === size) return reshaped;
  throw invalid(`A tensor of ${size} elements cannot have the dims [${dims.join(", ")}].`);
}

export class Tensor<T extends ElementType = ElementType> {
  readonly type: T;
  /** Transformers.js assigns it. */
  dims: readonly number[];
  readonly size: number;
  // Programs read these two under onnxruntime's names, as when a tensor has been posted to a
  // worker.
  private cpuData: DataOf[T] | undefined;
  private dataLocation: Tensor.DataLocation = "cpu";

  constructor(type: T, data: DataOf[T] | Uint8ClampedArray | PlainValues, dims?: readonly number[]);
  constructor(
    data: DataOf[T] | Uint8ClampedArray | readonly string[] | readonly boolean[],
    dims?: readonly number[],
  );
  constructor(...args: unknown[]) {
    const { type, data, dims, size } = checked<T>(args);
    this.type = type;
    this.cpuData = data;
    this.dims = dims;
    this.size = size;
  }

  static async fromImage(
    image: ImageSource,
    options: FromImageOptions = {},
  ): Promise<Tensor<"float32" | "uint8">> {
    const { type, data, dims } = await readImage(image, options);
    return new Tensor(type, data, dims);
  }

  static fromPinnedBuffer<T extends ElementType>(
    type: T,
    buffer: DataOf[T],
    dims?: readonly number[],
  ): Tensor<T> {
    const tensor = new Tensor(type, buffer, dims);
    tensor.dataLocation = "cpu-pinned";
    return tensor;
  }

  /** The buffer must be of the session's device, which is `env.webgpu.device`. */
  static fromGpuBuffer<T extends ElementType = "float32">(
    gpuBuffer: GpuFeed["gpuBuffer"],
    options: FromGpuBufferOptions<T>,
  ): Tensor<T> {
    if (!Array.isArray(options?.dims)) {
      throw new TypeError("'options' must have the tensor's 'dims'.");
    }
    const { dataType: type = "float32", dims, download, dispose } = options;
    return tensorOnGpu({ source: { type, dims, gpuBuffer }, download, dispose }) as Tensor<T>;
  }

  static readonly fromTexture: (...args: unknown[]) => never = refuseGpuData;
  static readonly fromMLTensor: (...args: unknown[]) => never = refuseGpuData;

  get data(): DataOf[T] {
    if (this.cpuData) return this.cpuData;
    throw invalid(
      gpuData.has(this)
        ? "The tensor is on the GPU. Use `await tensor.getData()`."
        : "The tensor is disposed.",
    );
  }

  get gpuBuffer(): GpuFeed["gpuBuffer"] {
    const data = gpuData.get(this);
    if (!data) {
      throw invalid(
        'The tensor is not on the GPU. Ask for that with preferredOutputLocation: "gpu-buffer".',
      );
    }
    return data.source.gpuBuffer;
  }

  get location(): Tensor.DataLocation {
    return this.dataLocation;
  }

  /**
   * It moves a tensor from the GPU to the CPU. With `releaseData`, the GPU's copy is freed at once.
   */
  async getData(releaseData?: boolean): Promise<DataOf[T]> {
    const onGpu = gpuData.get(this);
    if (this.cpuData || !onGpu) return this.data;
    if (!onGpu.download) {
      throw invalid("The tensor was made of a GPUBuffer without the option 'download'.");
    }
    const data = (await onGpu.download()) as DataOf[T];
    if (!gpuData.has(this)) return data;
    if (releaseData) this.dispose();
    this.cpuData = data;
    this.dataLocation = "cpu";
    return data;
  }

  /** The same data under other dims. */
  reshape(dims: readonly number[]): Tensor<T> {
    if (this.location === "gpu-buffer") return reshapedOnGpu(this, dims) as Tensor<T>;
    return new Tensor(this.type, this.data, dims);
  }

  dispose(): void {
    gpuData.get(this)?.dispose?.();
    gpuData.delete(this);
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
