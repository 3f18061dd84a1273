import { library } from "../../tsup.base.ts";

export default library(["src/index.ts", "src/operators.ts", "src/extra-operators.ts", "src/plugin.ts", "src/diff.ts"]);
