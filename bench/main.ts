import { Children, FROM_SOURCE } from "./children.ts";
import { describeMachine } from "./machine.ts";
import { makeMissingModels } from "./models.ts";
import {
  checkNames,
  type Options,
  readOptions,
  type SectionName,
  USAGE,
  UsageError,
} from "./options.ts";
import { writePage } from "./report/page.ts";
import { type Report, toMarkdown, verdictLine } from "./report/report.ts";
import { memory, start } from "./sections/fresh.ts";
import { kernels } from "./sections/kernels.ts";
import { attention, language, perplexity } from "./sections/language.ts";
import { latency } from "./sections/latency.ts";
import { native } from "./sections/native.ts";
import { operators } from "./sections/operators.ts";
import { planning, timer } from "./sections/overhead.ts";
import type { Section } from "./sections/section.ts";
import { transformers } from "./sections/transformers.ts";

const SECTIONS: Record<SectionName, Section> = {
  latency,
  native,
  start,
  memory,
  language,
  transformers,
  perplexity,
  attention,
  timer,
  planning,
  kernels,
  operators,
};

function chooseWork({ sections, models: chosen }: Options) {
  checkNames("models", chosen ?? [], [
    ...new Set(sections.flatMap((name) => SECTIONS[name].models)),
  ]);
  const work = sections.map((name) => {
    const section = SECTIONS[name];
    return {
      name,
      section,
      models: section.models.filter((model) => chosen?.includes(model) ?? true),
    };
  });
  return work.filter(({ models }) => models.length > 0);
}

async function benchmark(options: Options): Promise<void> {
  const work = chooseWork(options);
  const machine = describeMachine(options);
  const plain = work.filter(({ section }) => !section.prepare);
  const needed = plain.flatMap(({ section, models }) => [...models, ...(section.alsoNeeds ?? [])]);
  makeMissingModels(options, needed);
  for (const { section, models } of work) section.prepare?.(models, options);
  const children = new Children(options);
  await children.compile();

  const print = options.json ? console.error : console.log;
  const caveats = `${options.quick ? ", a short run with rough figures" : ""}${FROM_SOURCE ? ", from source" : ""}`;
  const caption = `\`${options.command}\`${caveats}. ${Object.values(machine).join("; ")}.`;
  print(caption);

  const reports: Record<string, Report> = {};
  for (const { name, section, models } of work) {
    print(`\n## ${section.title}\n`);
    const report = await section.measure(children, models, options);
    reports[name] = { ...report, notes: [...(report.notes ?? []), ...children.takeNotes()] };
    print(toMarkdown({ ...reports[name], verdicts: [] }));
  }
  const verdicts = Object.values(reports).flatMap((report) => report.verdicts ?? []);
  if (verdicts.length > 0) print(`\n## Targets\n\n${verdicts.map(verdictLine).join("\n")}`);
  print(`\nDone in ${Math.round(performance.now() / 1000)} s.`);

  if (options.json) console.log(JSON.stringify({ command: options.command, machine, reports }));
  if (options.write) {
    const title = `Speed as a multiple of onnxruntime-web's, on ${machine.host}${options.quick ? " (short run)" : ""}`;
    writePage(reports, options.host, caption, title);
  }
  if (children.failed) process.exitCode = 1;
}

// Leaving through `exit` removes the children's scratch folder.
process.on("SIGINT", () => process.exit(130));
try {
  const options = readOptions(process.argv.slice(2), process.env);
  if (options.help) console.log(USAGE);
  else await benchmark(options);
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
