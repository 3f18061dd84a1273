// `bun build --compile` embeds what a literal `require` names. Inside a `try`, it lets the file be
// absent.

function loadLocal() {
  try {
    return require("../build/sardonyx.node");
  } catch (cause) {
    throw new Error(cause.message, { cause });
  }
}

// It knows its target's platform, and leaves out the other branches.
function loadPacked() {
  try {
    if (process.platform === "linux") {
      if (process.arch === "x64") return require("../platforms/linux-x64/sardonyx.node");
      if (process.arch === "arm64") return require("../platforms/linux-arm64/sardonyx.node");
    }
    if (process.platform === "darwin") {
      if (process.arch === "x64") return require("../platforms/darwin-x64/sardonyx.node");
      if (process.arch === "arm64") return require("../platforms/darwin-arm64/sardonyx.node");
    }
    if (process.platform === "win32" && process.arch === "x64") {
      return require("../platforms/win32-x64/sardonyx.node");
    }
  } catch (cause) {
    throw new Error(cause.message, { cause });
  }
  return undefined;
}

export const addonLocations = [loadLocal, loadPacked];
