// Figures for Prometheus, in its text format. Labels come only from the served models, never from a
// request.

const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
const REQUESTS = [1, 2, 4, 8, 16, 32, 64];

/** What follows a metric's name, what follows its model's labels, and its value. */
type Sample = readonly [suffix: string, label: string, value: number];

class Histogram {
  readonly #bounds: readonly number[];
  readonly #counts: number[];
  #sum = 0;

  constructor(bounds: readonly number[]) {
    this.#bounds = [...bounds, Infinity];
    this.#counts = this.#bounds.map(() => 0);
  }

  observe(value: number): void {
    this.#counts[this.#bounds.findIndex((bound) => value <= bound)]++;
    this.#sum += value;
  }

  observeSecondsSince(start: number): void {
    this.observe((performance.now() - start) / 1000);
  }

  samples(): Sample[] {
    let count = 0;
    const buckets = this.#bounds.map((bound, index): Sample => {
      count += this.#counts[index];
      return ["_bucket", `,le="${bound === Infinity ? "+Inf" : bound}"`, count];
    });
    return [...buckets, ["_sum", "", this.#sum], ["_count", "", count]];
  }
}

function escapeLabel(value: string): string {
  return value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n");
}

/** The figures of one version of a model. */
export class Metrics {
  readonly labels: string;
  readonly answersByStatus = new Map([[200, 0]]);
  readonly requestSeconds = new Histogram(SECONDS);
  readonly queueSeconds = new Histogram(SECONDS);
  readonly runSeconds = new Histogram(SECONDS);
  readonly requestsPerRun = new Histogram(REQUESTS);
  /** Those that are accepted, and whose answer is not yet sent. */
  heldRequests = 0;

  constructor(model: string, version: string) {
    this.labels = `model="${escapeLabel(model)}",version="${escapeLabel(version)}"`;
  }

  countAnswer(status: number): void {
    this.answersByStatus.set(status, (this.answersByStatus.get(status) ?? 0) + 1);
  }
}

interface Family {
  readonly name: string;
  readonly type: "counter" | "gauge" | "histogram";
  readonly help: string;
  samples(metrics: Metrics): Sample[];
}

const FAMILIES: readonly Family[] = [
  {
    name: "sardonyx_requests_total",
    type: "counter",
    help: "Inference requests, by the status of the answer.",
    samples: ({ answersByStatus }) =>
      [...answersByStatus].map(([status, count]) => ["", `,status="${status}"`, count]),
  },
  {
    name: "sardonyx_requests_in_flight",
    type: "gauge",
    help: "Requests that are arriving, waiting, running or being sent.",
    samples: ({ heldRequests }) => [["", "", heldRequests]],
  },
  {
    name: "sardonyx_request_duration_seconds",
    type: "histogram",
    help: "Time from the arrival of a request to its outputs.",
    samples: ({ requestSeconds }) => requestSeconds.samples(),
  },
  {
    name: "sardonyx_queue_duration_seconds",
    type: "histogram",
    help: "Time that a request waited for its turn.",
    samples: ({ queueSeconds }) => queueSeconds.samples(),
  },
  {
    name: "sardonyx_run_duration_seconds",
    type: "histogram",
    help: "Time of one run of the model.",
    samples: ({ runSeconds }) => runSeconds.samples(),
  },
  {
    name: "sardonyx_run_requests",
    type: "histogram",
    help: "Requests that were joined in one run.",
    samples: ({ requestsPerRun }) => requestsPerRun.samples(),
  },
];

export function reportMetrics(models: readonly Metrics[]): Response {
  const lines: string[] = [];
  for (const { name, type, help, samples } of FAMILIES) {
    lines.push(`# HELP ${name} ${help}`, `# TYPE ${name} ${type}`);
    for (const model of models) {
      for (const [suffix, label, value] of samples(model)) {
        lines.push(`${name}${suffix}{${model.labels}${label}} ${value}`);
      }
    }
  }
  const headers = { "content-type": "text/plain; version=0.0.4; charset=utf-8" };
  return new Response(`${lines.join("\n")}\n`, { headers });
}
