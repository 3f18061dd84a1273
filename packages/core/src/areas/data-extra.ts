export * from "../operators/extra/strings.ts";
