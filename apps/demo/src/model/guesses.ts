// The command line's guesses about a model's inputs. They may change at any time, so no package
// exports them.
export {
  likelySize,
  pictureAxes,
  randomInput,
  UNNAMED,
} from "../../../../packages/sardonyx/src/guesses.ts";
