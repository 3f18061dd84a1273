// protobufjs's reader alone. Its "minimal" entry also has a writer and RPC, which loading a model
// would bundle and import for nothing. This sets the reader up as that entry does, so the package
// depends on an exact version.
import Reader from "protobufjs/src/reader.js";
import BufferReader from "protobufjs/src/reader_buffer.js";
import util from "protobufjs/src/util/minimal.js";

util.LongBits._configure(util.Long);
Reader._configure(BufferReader);

export default { Reader, util };
