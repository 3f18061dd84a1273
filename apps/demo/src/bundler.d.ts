// What the bundler provides.

declare const WORKER_URL: string;

declare module "*.onnx" {
  const url: string;
  export default url;
}

declare module "*.png" {
  const url: string;
  export default url;
}
