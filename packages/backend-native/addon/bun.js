// `bun build --compile` embeds what a literal `require` names. Inside a `try`, it lets the file be absent.

function loadLocal() {
  try {
    return require("../build/sardonyx.node");
  } catch (cause) {
    throw new Error(cause.message, { cause });
  }
}

function loadPackage() {
  try {
    if (process.platform === "linux" && process.arch === "x64") return require("@sardonyx/backend-native-linux-x64");
    if (process.platform === "linux" && process.arch === "arm64")
      return require("@sardonyx/backend-native-linux-arm64");
    if (process.platform === "darwin" && process.arch === "x64") return require("@sardonyx/backend-native-darwin-x64");
    if (process.platform === "darwin" && process.arch === "arm64")
      return require("@sardonyx/backend-native-darwin-arm64");
    if (process.platform === "win32" && process.arch === "x64") return require("@sardonyx/backend-native-win32-x64");
  } catch (cause) {
    throw new Error(cause.message, { cause });
  }
  return undefined;
}

export function addonLocations() {
  return [loadLocal, loadPackage];
}
