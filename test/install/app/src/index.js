// A page, at the path that webpack takes when it has no configuration.
import { classifyFromSite } from "./from-site.js";

globalThis.outcome = classifyFromSite(location.search);
