export { isNarrowFloat, positionOf, valuesOf } from "@sardonyx/core/plugin";
