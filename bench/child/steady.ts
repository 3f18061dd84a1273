// The entry of the children that measure open sessions.

import { attention } from "./attention.ts";
import { language, perplexity } from "./language.ts";
import { kernel, latency } from "./latency.ts";
import { operators } from "./operators.ts";
import { planning } from "./planning.ts";
import { serve } from "./protocol.ts";
import { timer } from "./timer.ts";

const tasks = { latency, kernel, language, perplexity, attention, timer, planning, operators };
export type Tasks = typeof tasks;

serve(({ task, job }: { task: keyof Tasks; job: never }) => tasks[task](job));
