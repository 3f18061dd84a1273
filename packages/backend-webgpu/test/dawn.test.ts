import { testKernelsOn } from "./kernels.ts";

await testKernelsOn(
  "Dawn",
  "with shader-f16 and without packed dots, at the default limits",
  { features: ["shader-f16", "subgroups"], lacksPackedDots: true },
  2000,
);
