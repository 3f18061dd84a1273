export { GRU_ACTIVATIONS, RNN_ACTIVATIONS } from "../geometry/recurrent.ts";
