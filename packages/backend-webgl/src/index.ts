export { webglBackend } from "./backend.ts";
