import type { DataType } from "./data-types.ts";

interface FloatFormat {
  readonly signBit: number;
  readonly mantissaBits: number;
  readonly bias: number;
  /** The bit pattern of the largest finite value. */
  readonly largest: number;
  readonly infinity?: number;
  /** Where this equals `signBit`, the format has no negative zero. */
  readonly nan?: number;
}

const FORMATS: Partial<Record<DataType, FloatFormat>> = {
  float16: {
    signBit: 0x8000,
    mantissaBits: 10,
    bias: 15,
    largest: 0x7bff,
    infinity: 0x7c00,
    nan: 0x7e00,
  },
  bfloat16: {
    signBit: 0x8000,
    mantissaBits: 7,
    bias: 127,
    largest: 0x7f7f,
    infinity: 0x7f80,
    nan: 0x7fc0,
  },
  float8e4m3fn: { signBit: 0x80, mantissaBits: 3, bias: 7, largest: 0x7e, nan: 0x7f },
  float8e4m3fnuz: { signBit: 0x80, mantissaBits: 3, bias: 8, largest: 0x7f, nan: 0x80 },
  float8e5m2: {
    signBit: 0x80,
    mantissaBits: 2,
    bias: 15,
    largest: 0x7b,
    infinity: 0x7c,
    nan: 0x7e,
  },
  float8e5m2fnuz: { signBit: 0x80, mantissaBits: 2, bias: 16, largest: 0x7f, nan: 0x80 },
  float4e2m1: { signBit: 0x8, mantissaBits: 1, bias: 1, largest: 0x7 },
};

export interface Rounding {
  /**
   * Whether 8-bit floats take their largest value, in place of NaN or infinity, on overflow. The
   * default is true.
   */
  readonly saturate?: boolean;
  /** How float8e8m0 rounds. The default is "up". */
  readonly round_mode?: "up" | "down" | "nearest";
}

/** Whether a type is a float that is stored as its bit pattern. */
export function isNarrowFloat(type: DataType): boolean {
  return type in FORMATS || type === "float8e8m0";
}

export function roundHalfToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

function decode(format: FloatFormat, bits: number): number {
  const { signBit, mantissaBits, bias } = format;
  const magnitude = bits & (signBit - 1);
  const sign = bits & signBit ? -1 : 1;
  if (magnitude === format.infinity) return sign * Number.POSITIVE_INFINITY;
  if (bits === format.nan || magnitude > format.largest) return Number.NaN;
  const exponent = magnitude >> mantissaBits;
  const significand = (magnitude & ((1 << mantissaBits) - 1)) + (exponent ? 1 << mantissaBits : 0);
  return sign * significand * 2 ** (Math.max(exponent, 1) - bias - mantissaBits);
}

/** The exact floor of log2, which `Math.log2` misses just below a power of two. */
function exponentOf(magnitude: number): number {
  const estimate = Math.floor(Math.log2(magnitude));
  return 2 ** estimate > magnitude ? estimate - 1 : estimate;
}

function encode(format: FloatFormat, value: number, saturate: boolean): number {
  const { signBit, mantissaBits, bias, largest, nan } = format;
  if (Number.isNaN(value)) return nan ?? largest;
  const sign = value < 0 || Object.is(value, -0) ? signBit : 0;
  const magnitude = Math.abs(value);
  let bits = Number.POSITIVE_INFINITY;
  if (Number.isFinite(magnitude)) {
    const exponent = Math.max(exponentOf(magnitude), 1 - bias);
    // A significand that rounds up to 2 carries into the exponent by itself.
    bits =
      (exponent + bias - 1) * 2 ** mantissaBits +
      roundHalfToEven(magnitude / 2 ** (exponent - mantissaBits));
  }
  if (bits > largest) return sign | (saturate ? largest : (format.infinity ?? nan ?? largest));
  return bits === 0 && nan === signBit ? 0 : sign | bits;
}

const E8M0 = { bias: 127, largest: 254, nan: 255 };

function encodePowerOfTwo(value: number, { saturate = true, round_mode = "up" }: Rounding): number {
  if (Number.isNaN(value)) return E8M0.nan;
  const magnitude = Math.abs(value);
  let exponent = exponentOf(magnitude);
  const fraction = magnitude / 2 ** exponent;
  if (round_mode === "up" ? fraction > 1 : round_mode === "nearest" && fraction >= 1.5) exponent++;
  const bits = exponent + E8M0.bias;
  if (bits >= 0 && bits <= E8M0.largest) return bits;
  if (!saturate) return E8M0.nan;
  return bits < 0 ? 0 : E8M0.largest;
}

const decodingTables = new Map<DataType, Float32Array>();

/** The value of every bit pattern of a narrow float. */
export function decodingTableOf(type: DataType): Float32Array {
  let table = decodingTables.get(type);
  if (!table) {
    const format = FORMATS[type];
    table = format
      ? new Float32Array(format.signBit * 2).map((_, bits) => decode(format, bits))
      : new Float32Array(256).map((_, bits) =>
          bits === E8M0.nan ? Number.NaN : 2 ** (bits - E8M0.bias),
        );
    decodingTables.set(type, table);
  }
  return table;
}

/** A function from a number to the bit pattern of the nearest value of a narrow float. */
export function encoderOf(type: DataType, rounding: Rounding = {}): (value: number) => number {
  const format = FORMATS[type];
  if (!format) return (value) => encodePowerOfTwo(value, rounding);
  const saturate = type.startsWith("float8") && (rounding.saturate ?? true);
  return (value) => encode(format, value, saturate);
}
