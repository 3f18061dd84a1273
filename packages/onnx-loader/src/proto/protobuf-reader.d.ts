import type protobuf from "protobufjs/minimal.js";

declare const reader: Pick<typeof protobuf, "Reader" | "util">;
export default reader;
