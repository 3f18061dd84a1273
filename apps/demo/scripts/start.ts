// What `npm run demo` runs.
import { bundleSite, serveSite } from "./site.ts";

const USUAL_PORT = 4300;
const ANY_FREE_PORT = 0;

const site = await bundleSite();

function listen(): URL {
  if (process.env.PORT) return serveSite(site, { port: Number(process.env.PORT) }).url;
  try {
    return serveSite(site, { port: USUAL_PORT }).url;
  } catch {
    return serveSite(site, { port: ANY_FREE_PORT }).url;
  }
}

console.log(`The demo is at ${listen()} (Ctrl+C stops it)`);
