import { existsSync, readFileSync } from "node:fs";
import process from "node:process";

const LINUX_STATUS = "/proc/self/status";

/**
 * The most that this process has had resident. On Linux, `maxRSS` starts from the size of the
 * parent process.
 */
export function peakResidentBytes(): number {
  if (!existsSync(LINUX_STATUS)) return 1024 * process.resourceUsage().maxRSS;
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(LINUX_STATUS, "utf8"))?.[1]);
}
