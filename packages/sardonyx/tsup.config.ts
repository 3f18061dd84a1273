import { library } from "../../tsup.base.ts";

export default library(["src/index.ts", "src/image.ts", "src/cli.ts", "src/start.ts"]);
