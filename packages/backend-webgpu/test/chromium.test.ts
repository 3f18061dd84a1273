import { testKernelsOn } from "./kernels.ts";

await testKernelsOn("Chromium", "at the default limits", { features: ["subgroups"] }, 0);
