// What each model is asked to do. This file runs in Bun and in a page, on whichever runtime it is
// given.

const SENTENCES = [
  "A warm, funny book that I enjoyed from the first page.",
  "The soup was cold and the waiter never came back.",
  "Trains to the coast leave from the second platform every half hour, except on public holidays.",
];
const GREEDY = { do_sample: false, max_new_tokens: 32 };

/**
 * A task resolves to a function that runs it. Runtimes must give its `exact` alike, and its `close`
 * nearly so.
 */
function piped(kind, ask) {
  return async ({ transformers, name, dtype, sessionOptions, ...files }) => {
    const device = sessionOptions.executionProviders.includes("webgpu") ? "webgpu" : undefined;
    const pipe = await transformers.pipeline(kind, name, {
      dtype,
      device,
      session_options: { ...sessionOptions },
    });
    return ask(pipe, { transformers, ...files });
  };
}

function direct(makeFeeds, summarise = (samples) => samples) {
  return async ({ ort, dtype, sessionOptions, locate, readJson }) => {
    const file = dtype === "q8" ? "onnx/model_quantized.onnx" : "onnx/model.onnx";
    const session = await ort.InferenceSession.create(locate(file), sessionOptions);
    const ids = await readJson("ids.json");
    const feeds = await makeFeeds(ort, new ort.Tensor("int64", ids, [1, ids.length]), readJson);
    return async () => {
      const { data, dims } = (await session.run(feeds))[session.outputNames[0]];
      return { exact: dims, close: summarise(data) };
    };
  };
}

function loudnessOverTime(samples, parts = 20) {
  return Array.from({ length: parts }, (_, part) => {
    const piece = samples.subarray(
      (part * samples.length) / parts,
      ((part + 1) * samples.length) / parts,
    );
    return Math.sqrt(piece.reduce((sum, sample) => sum + sample * sample, 0) / piece.length);
  });
}

/** Split so that the words make up the whole text again. */
function wording(text) {
  return { exact: text.split(/(?= )/), close: [] };
}

function ranking(results) {
  return { exact: results.map(({ label }) => label), close: results.map(({ score }) => score) };
}

export const TASKS = {
  minilm: piped("feature-extraction", (pipe) => async () => {
    const { data, dims } = await pipe(SENTENCES, { pooling: "mean", normalize: true });
    return { exact: dims, close: data };
  }),

  distilbert: piped("text-classification", (pipe) => async () => ranking(await pipe(SENTENCES))),

  distilgpt2: piped("text-generation", (pipe) => async () => {
    const [{ generated_text }] = await pipe("The old lighthouse keeper opened the door and", {
      ...GREEDY,
      return_full_text: false,
    });
    return wording(generated_text);
  }),

  resnet: piped("image-classification", async (pipe, { transformers, locate }) => {
    const picture = await transformers.RawImage.read(locate("picture.png"));
    return async () => ranking(await pipe(picture, { top_k: 3 }));
  }),

  whisper: piped("automatic-speech-recognition", async (pipe, { readJson }) => {
    const speech = Float32Array.from(await readJson("speech.json"));
    return async () => wording((await pipe(speech, { ...GREEDY, language: "en" })).text);
  }),

  piper: direct(({ Tensor }, ids) => ({
    input: ids,
    input_lengths: new Tensor("int64", [ids.size]),
    // Without noise, since no two runtimes draw the same random numbers.
    scales: new Tensor("float32", [0, 1, 0]),
  })),

  // It takes the phase of frequencies that are nearly absent, so any rounding changes the samples,
  // if not the sound.
  kokoro: direct(
    async ({ Tensor }, ids, readJson) => ({
      input_ids: ids,
      style: new Tensor("float32", await readJson("style.json"), [1, 256]),
      speed: new Tensor("float32", [1]),
    }),
    loudnessOverTime,
  ),
};

/**
 * Opens a task on the models in `folder`, a path or a URL. Its function resolves to plain data,
 * with the time taken.
 */
export async function openTask({ folder, readJson, ...context }) {
  const { transformers, name } = context;
  Object.assign(transformers.env, {
    localModelPath: folder,
    allowLocalModels: true,
    allowRemoteModels: false,
    useBrowserCache: false,
  });
  const locate = (file) => `${folder}/${name}/${file}`;
  const run = await TASKS[name]({ ...context, locate, readJson: (file) => readJson(locate(file)) });
  return async () => {
    const start = performance.now();
    const { exact, close } = await run();
    return { milliseconds: performance.now() - start, exact, close: Array.from(close) };
  };
}
