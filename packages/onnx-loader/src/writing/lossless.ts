// A reader and a writer that keep what protobufjs's own would drop or change.
import protobuf from "protobufjs/minimal.js";
import { bytesOfFloats, type FloatField, WeightReader } from "../proto/reader.ts";

/**
 * Byte B of text that is not UTF-8 is held as the lone surrogate ESCAPE + B, which no valid text
 * has.
 */
const ESCAPE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;

const strictUtf8 = /* @__PURE__ */ new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const utf8 = /* @__PURE__ */ new TextEncoder();

export class LosslessReader extends WeightReader {
  /** The fields of newer versions of ONNX stay in each message's `$unknowns`. */
  override discardUnknown = false;

  /** Exporters on Windows have written doc strings in the local code page. */
  override string(): string {
    const bytes = new Uint8Array(this.bytes());
    try {
      return strictUtf8.decode(bytes);
    } catch {
      return Array.from(bytes, (byte) =>
        String.fromCharCode(byte < 0x80 ? byte : ESCAPE + byte),
      ).join("");
    }
  }
}

export class LosslessWriter extends protobuf.Writer {
  override string(text: string): protobuf.Writer {
    if (!ESCAPED_BYTE.test(text)) return super.string(text);
    const bytesOfPart = (part: string) =>
      ESCAPED_BYTE.test(part) ? part.charCodeAt(0) - ESCAPE : [...utf8.encode(part)];
    return this.bytes(Uint8Array.from(text.split(ESCAPED_BYTE).flatMap(bytesOfPart)));
  }

  override floats(field: FloatField): protobuf.Writer {
    return this.bytes(bytesOfFloats(field, Float32Array));
  }

  override doubles(field: FloatField): protobuf.Writer {
    return this.bytes(bytesOfFloats(field, Float64Array));
  }
}
