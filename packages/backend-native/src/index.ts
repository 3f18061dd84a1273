export { createNativeBackend, type NativeOptions, nativeBackend } from "./backend.ts";
