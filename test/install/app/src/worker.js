import { classifyFromSite } from "./from-site.js";

addEventListener("message", ({ data }) => classifyFromSite(data).then(postMessage, reportError));
