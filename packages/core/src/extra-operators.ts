// The definitions that only backend-cpu runs. It registers them, so an app without it does not pay for them.

export * from "./areas/data-extra.ts";
export * from "./areas/language-extra.ts";
export * from "./areas/tensors-extra.ts";
export * from "./areas/vision-extra.ts";
