// The URLs of the files that come with the demo.
export { default as digitModelUrl } from "../../../packages/sardonyx/assets/digits.onnx";
export { default as sevenUrl } from "../../../packages/sardonyx/assets/seven.png";
export { default as flowModelUrl } from "../assets/flow.onnx";
