// The addons that go into the packages: every platform's where zig can be had, and otherwise this
// machine's.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import {
  buildAddon,
  LOCAL_ADDON,
  THIS_PLATFORM,
  ZIG_TARGETS,
} from "../../packages/backend-native/scripts/platforms.ts";
import { ROOT } from "../packages.ts";
import type { Addons } from "./stage.ts";

const ZIG_VERSION = "0.15.2";
const CACHE = process.env.SARDONYX_PACK_CACHE ?? join(ROOT, ".cache/pack");

/** The one on the PATH, or else the one that its makers publish on PyPI. */
async function findZig(): Promise<string | null> {
  const folder = join(CACHE, `zig-${ZIG_VERSION}`);
  const search = () => Bun.which("zig") ?? Bun.which("zig", { PATH: join(folder, "ziglang") });
  const python = Bun.which("python3") ?? Bun.which("python");
  if (search() || !python) return search();
  console.error(`Downloading zig ${ZIG_VERSION} with pip, into ${folder}...`);
  await $`${python} -m pip install --only-binary :all: --target ${folder} ziglang==${ZIG_VERSION}`
    .quiet()
    .nothrow();
  return search();
}

export function localAddons(): Addons {
  return existsSync(LOCAL_ADDON) ? { [THIS_PLATFORM]: LOCAL_ADDON } : {};
}

export async function buildAddons(): Promise<Addons> {
  const zig = await findZig();
  if (!zig) {
    const addons = localAddons();
    const outcome = THIS_PLATFORM in addons ? `the addon for ${THIS_PLATFORM} alone` : "no addon";
    console.error(
      `zig is not on the PATH, and pip could not get it. So the tarballs hold ${outcome}.`,
    );
    console.error("Where there is no addon, sessions use wasm.");
    return addons;
  }
  const addons: Record<string, string> = {};
  for (const [platform, target] of Object.entries(ZIG_TARGETS)) {
    console.error(`Building the addon for ${platform}...`);
    addons[platform] = join(CACHE, platform, "sardonyx.node");
    await buildAddon(platform, [zig, "cc"], addons[platform], target);
  }
  return addons;
}
