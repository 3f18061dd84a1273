// Gathers the built packages in one folder, for an install by the git URL: gather.ts FOLDER
import { localAddons } from "./addons.ts";
import { gatherDist } from "./stage.ts";

gatherDist(process.argv[2], localAddons());
