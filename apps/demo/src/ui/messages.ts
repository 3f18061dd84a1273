// Words for a visitor. The browser's errors say too little, and the packages' advise options that
// only a program has.

const NO_CONNECTION =
  "A part of the demo could not be downloaded. Check your connection, and reload the page.";
const NO_MEMORY =
  "The browser has too little memory for this. Use smaller inputs, or a smaller model.";
const NO_FILE = "A file could not be read. If it was moved or changed, give it again.";

/** Each browser has its own words for these. The whole message gives way. */
const BROWSER_FAULTS: readonly (readonly [RegExp, string])[] = [
  [
    /Failed to fetch|NetworkError|network error|Load failed|imported module|module script failed/,
    NO_CONNECTION,
  ],
  [/allocation failed|Invalid (typed )?array (buffer )?length|^out of memory/i, NO_MEMORY],
  [/requested file|object can ?not be found|I\/O read operation|file could not be read/, NO_FILE],
];

/** Only the part that matches gives way. */
const PROGRAMMERS_ADVICE: readonly (readonly [RegExp, string])[] = [
  [
    /^Backend "\w+" cannot start: this host has no (WebGPU|WebGL 2).*/s,
    "This browser has no $1. Choose another backend.",
  ],
  [
    /^Backend "\w+" cannot start: (.*?)\.?$/s,
    "This backend cannot start: $1. Choose another backend.",
  ],
  [/, or raise the option "memoryLimit"/, ""],
  [/: pass backends: \[.*\]/, ""],
  [/\n.*\bregister(Operator|Backend)\b.*/g, ""],
  [/no registered backend/g, "no backend"],
  [
    /use the address of the raw file, not of a page about it/,
    "download the file itself, not a page about it",
  ],
];

/** The names of the errors that the demo and the packages word themselves. */
const WORDED = ["Error", "SardonyxError"];

export function explain(error: unknown): string {
  const { name, message } = error instanceof Error ? error : new Error(String(error));
  const fault = BROWSER_FAULTS.find(([pattern]) => pattern.test(message));
  if (fault) return fault[1];
  if (WORDED.includes(name)) {
    return PROGRAMMERS_ADVICE.reduce(
      (text, [pattern, words]) => text.replace(pattern, words),
      message,
    );
  }
  console.error(error);
  return "Something went wrong that the demo does not know. The browser’s console has the details.";
}
