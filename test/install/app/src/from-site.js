// For pages and their workers. The query names backends.
import { classify } from "./classify.js";

export async function classifyFromSite(query) {
  const names = new URLSearchParams(query).getAll("backend");
  const picture = await (await fetch("/seven.png")).blob();
  return classify("/digits.onnx", picture, names.length > 0 ? { backends: names } : {});
}
