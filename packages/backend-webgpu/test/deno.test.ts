import { testKernelsOn } from "./kernels.ts";

await testKernelsOn("Deno", "at its adapter's limits", { isDefault: true }, 1000);
