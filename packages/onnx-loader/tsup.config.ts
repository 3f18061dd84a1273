import { library } from "../../tsup.base.ts";

export default library([
  "src/index.ts",
  "src/internal.ts",
  "src/proto.ts",
  "src/convert.ts",
  "src/sources/cache-node.ts",
  "src/sources/cache-web.ts",
  "src/sources/files-node.ts",
  "src/sources/files-web.ts",
]);
