// Every entry of the build for servers imports this, which puts all of core into one file. See
// `tsup.config.ts`.

import "./diff.ts";
import "./extra-operators.ts";
import "./index.ts";
import "./internal.ts";
import "./operators.ts";
import "./plugin.ts";
