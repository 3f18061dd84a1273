// What the package `sardonyx` needs beyond the public API. It depends on this package's exact
// version.

export { openModel, type StreamedModel } from "./streaming/open.ts";
