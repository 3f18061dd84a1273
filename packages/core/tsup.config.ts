import { library } from "../../tsup.base.ts";

const ENTRIES = ["index", "operators", "extra-operators", "plugin", "internal", "diff"];

export default library(ENTRIES.map((name) => `src/${name}.ts`));
