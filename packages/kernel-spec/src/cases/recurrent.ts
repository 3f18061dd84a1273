import { DynamicQuantizeLSTM } from "@sardonyx/core/extra-operators";
import { GRU, LSTM, RNN, RoundingLSTM } from "@sardonyx/core/operators";
import { generate } from "@sardonyx/core/plugin";
import { spec } from "../spec.ts";
import { bytes, float32, int32, mixed, ramp, uint8 } from "../tensors.ts";

// Three steps of two sequences, with three features and two hidden units.
const x = mixed(3, 2, 3);
const weights = (directions: number) => [
  mixed(directions, 8, 3),
  mixed(directions, 8, 2),
  mixed(directions, 16),
];
const both = { hidden_size: 2, direction: "bidirectional" };
const one = { hidden_size: 2 };

function levels(...dims: number[]) {
  const { data } = mixed(...dims);
  return generate("int8", dims, (index) => 64 * Number(data[index]));
}
const byGate = [
  generate("float32", [1, 8], (index) => (index + 1) / 256),
  generate("int8", [1, 8], () => 0),
];

export const recurrentCases = [
  spec(LSTM, "needs only its weights", {
    attributes: one,
    inputs: [x, mixed(1, 8, 3), mixed(1, 8, 2)],
    expected: [
      float32(
        [
          -0.05522999, 0.1738426, -0.07888232, -0.1271649, -0.06004997, -0.1021461, -0.1775344,
          0.02432321, -0.1097524, 0.07416883, -0.1696284, -0.1141606,
        ],
        [3, 1, 2, 2],
      ),
    ],
  }),
  spec(LSTM, "runs backwards from given states, with peepholes", {
    attributes: { ...one, direction: "reverse" },
    inputs: [x, ...weights(1), undefined, mixed(1, 2, 2), ramp(1, 2, 2), mixed(1, 6)],
    expected: [
      float32(
        [
          0.115508, 0.2967218, 0.1183749, 0.002790219, 0.056856, 0.08220742, 0.3168592, 0.290565,
          0.2228144, 0.5589714, 0.2371188, 0.3192506,
        ],
        [3, 1, 2, 2],
      ),
      float32([0.115508, 0.2967218, 0.1183749, 0.002790219], [1, 2, 2]),
      float32([0.186278, 0.4924675, 0.4020595, 0.01261866], [1, 2, 2]),
    ],
  }),
  spec(LSTM, "runs both ways within each sequence's length", {
    attributes: both,
    inputs: [x, ...weights(2), int32([2, 3])],
    expected: [
      float32(
        [
          0.09303972, 0.3100319, 0.04161238, -0.0324176, -0.3034767, 0.1253104, -0.4131403,
          0.09749367, -0.05494859, 0.1354299, 0.1258283, 0.2818415, -0.3841218, -0.01845397,
          -0.3036094, 0.09973898, 0, 0, 0.07803348, 0.06790675, 0, 0, -0.3570238, 0.044624,
        ],
        [3, 2, 2, 2],
      ),
      float32(
        [
          -0.05494859, 0.1354299, 0.07803348, 0.06790675, -0.3034767, 0.1253104, -0.4131403,
          0.09749367,
        ],
        [2, 2, 2],
      ),
      float32(
        [-0.1694533, 0.3910105, 0.1676512, 0.2391908, -0.7139138, 0.1834959, -1.242929, 0.2972314],
        [2, 2, 2],
      ),
    ],
  }),
  spec(LSTM, "gives zeros for an empty sequence", {
    attributes: one,
    inputs: [x, ...weights(1), int32([0, 1]), ramp(1, 2, 2), ramp(1, 2, 2)],
    expected: [
      float32([0, 0, 0.5588209, 0.05486631, 0, 0, 0, 0, 0, 0, 0, 0], [3, 1, 2, 2]),
      float32([0, 0, 0.5588209, 0.05486631], [1, 2, 2]),
      float32([0, 0, 2.905675, 2.067082], [1, 2, 2]),
    ],
  }),
  spec(LSTM, "takes the batch axis first", {
    attributes: { ...both, layout: 1 },
    inputs: [mixed(2, 3, 3), ...weights(2), undefined, mixed(2, 2, 2)],
    expected: [
      float32(
        [
          0.04661509, 0.4356992, -0.3129981, 0.1957063, -0.003310655, 0.125957, -0.4061559,
          0.1188268, -0.06621999, 0.0902044, -0.2403669, 0.06835339, 0.07256773, 0.3163238,
          -0.3100289, 0.1058788, 0.0949935, 0.3989951, -0.2903205, 0.1165526, 0.05197402, 0.1053691,
          -0.5008323, -0.0514516,
        ],
        [2, 3, 2, 2],
      ),
      float32(
        [
          -0.06621999, 0.0902044, -0.3129981, 0.1957063, 0.05197402, 0.1053691, -0.3100289,
          0.1058788,
        ],
        [2, 2, 2],
      ),
      float32(
        [-0.2186556, 0.2508359, -0.776817, 0.3013931, 0.1064697, 0.3676751, -0.8415072, 0.1486044],
        [2, 2, 2],
      ),
    ],
  }),
  spec(LSTM, "clips its gates, but not its cell state", {
    attributes: { ...one, clip: 0.5 },
    inputs: [x, ...weights(1), undefined, undefined, ramp(1, 2, 2)],
    expected: [
      float32(
        [
          0.3963123, 0.4624329, 0.3631598, 0.3351885, 0.1768632, 0.1317903, 0.5154287, 0.3288489,
          0.236388, 0.1978578, 0.2421849, 0.06142919,
        ],
        [3, 1, 2, 2],
      ),
    ],
  }),
  spec(LSTM, "couples its input and forget gates", {
    attributes: { ...one, input_forget: 1 },
    inputs: [x, ...weights(1)],
    expected: [
      float32(
        [
          0.02468798, 0.218858, 0.03491036, -0.07528532, 0.0238809, -0.07413918, 0.09106003,
          -0.002173982, 0.09151481, 0.09570034, 0.06286849, -0.06546994,
        ],
        [3, 1, 2, 2],
      ),
    ],
  }),
  spec(LSTM, "hands alphas and betas to the activations that take them", {
    attributes: {
      ...both,
      activations: ["HardSigmoid", "Softsign", "LeakyRelu", "Sigmoid", "Elu", "ScaledTanh"],
      activation_alpha: [0.25, 0.5, 0.75, 1.5],
      activation_beta: [0.375, 0.625],
    },
    inputs: [x, ...weights(2)],
    expected: [
      float32(
        [
          0, 0.1417761, 0.01646728, -0.00600875, -0.2233702, 0.2678604, -0.3388843, 0.1109758,
          -0.009461031, 0.02975569, 0.004031008, 0.1339977, -0.3081383, 0.06082105, -0.2288978,
          0.1815578, -0.002752366, 0.1452327, 0.02120938, 0.006347313, -0.1851734, 0.1688571,
          -0.2421336, 0.04316034,
        ],
        [3, 2, 2, 2],
      ),
    ],
  }),
  spec(LSTM, "has the other activations too", {
    attributes: {
      ...both,
      activations: ["Softplus", "Affine", "Tanh", "Sigmoid", "ThresholdedRelu", "Relu"],
      activation_alpha: [0.5, 0.125],
      activation_beta: [0.25],
    },
    inputs: [x, ...weights(2)],
    expected: [
      float32(
        [
          0.1920945, 0.7379352, 0.1049258, 0.04850174, 0, 0.2217953, 0, 0.08123457, -0.0007223501,
          0.4035529, 0.4211074, 0.6662905, 0, 0.05642929, 0, 0.1594636, 0.1566357, 1.051424,
          0.1813105, 0.2546314, 0, 0.1815111, 0, 0.04611591,
        ],
        [3, 2, 2, 2],
      ),
    ],
  }),
  spec(LSTM, "refuses an unknown activation", {
    attributes: { ...one, activations: ["Sigmoid", "Tanh", "Cube"] },
    inputs: [x, ...weights(1)],
    error: /activation "Cube"/,
  }),
  spec(LSTM, "refuses a length beyond the sequence", {
    attributes: one,
    inputs: [x, ...weights(1), int32([1, 4])],
    error: /sequence_lens/,
  }),

  spec(DynamicQuantizeLSTM, "runs both ways, with a scale for each direction", {
    attributes: both,
    inputs: [
      ...[
        mixed(3, 1, 3),
        bytes(2, 3, 8),
        bytes(2, 2, 8),
        mixed(2, 16),
        undefined,
        mixed(2, 1, 2),
        undefined,
        undefined,
      ],
      ...[float32([0.01, 0.005]), uint8([128, 100]), float32([0.02, 0.01]), uint8([120, 140])],
    ],
    expected: [
      float32(
        [
          -0.1219334, 0.1293452, -0.4842499, 0.1381273, 0.1250588, 0.192749, -0.3309479, 0.1650436,
          0.1024709, -0.07762672, -0.1053385, 0.2069654,
        ],
        [3, 2, 1, 2],
      ),
      float32([0.1024709, -0.07762672, -0.4842499, 0.1381273], [2, 1, 2]),
      float32([0.2074711, -0.1400901, -0.7178069, 0.293804], [2, 1, 2]),
    ],
  }),
  spec(DynamicQuantizeLSTM, "takes signed weights, with a scale for each gate", {
    attributes: one,
    inputs: [
      mixed(3, 1, 3),
      levels(1, 3, 8),
      levels(1, 2, 8),
      ...new Array(5).fill(undefined),
      ...byGate,
      ...byGate,
    ],
    expected: [
      float32(
        [-0.1188134, 0.1524736, -0.09242666, -0.03586325, -0.1048559, -0.2710615],
        [3, 1, 1, 2],
      ),
    ],
  }),
  spec(RoundingLSTM, "rounds its state to 8 bits at each step", {
    attributes: one,
    inputs: [
      ...[float32([0, 1, 0.2, 0.4, 0, 0.8], [2, 1, 3]), mixed(1, 8, 3), mixed(1, 8, 2)],
      ...[undefined, undefined, float32([0.3, -0.8], [1, 1, 2])],
    ],
    expected: [float32([0.1581241, -0.02396053, 0.1238384, -0.1454439], [2, 1, 1, 2])],
  }),
  spec(GRU, "needs only its weights", {
    attributes: one,
    inputs: [x, mixed(1, 6, 3), mixed(1, 6, 2)],
    expected: [
      float32(
        [
          0.5206844, -0.3621674, -0.1832815, 0.2084657, 0.2201604, 0.005478039, 0.05443737,
          -0.4506834, 0.5569107, -0.3780369, -0.1977157, 0.0169121,
        ],
        [3, 1, 2, 2],
      ),
    ],
  }),
  spec(GRU, "runs backwards from a given state", {
    attributes: { ...one, direction: "reverse" },
    inputs: [x, mixed(1, 6, 3), mixed(1, 6, 2), mixed(1, 12), undefined, mixed(1, 2, 2)],
    expected: [
      float32(
        [
          0.7199606, -0.1328864, 0.01916042, 0.1587421, 0.3696209, 0.1993892, -0.001089424,
          -0.3279735, 0.2967554, -0.1354835, -0.6410474, 0.3333002,
        ],
        [3, 1, 2, 2],
      ),
      float32([0.7199606, -0.1328864, 0.01916042, 0.1587421], [1, 2, 2]),
    ],
  }),
  spec(GRU, "resets after the recurrent product and its bias", {
    attributes: { ...one, linear_before_reset: 1 },
    inputs: [x, mixed(1, 6, 3), mixed(1, 6, 2), mixed(1, 12)],
    expected: [
      float32(
        [
          0.5323371, -0.03610883, -0.146144, 0.3319768, 0.2950324, 0.2844598, 0.1287795, -0.212638,
          0.5547297, 0.0113162, -0.08007159, 0.2627427,
        ],
        [3, 1, 2, 2],
      ),
    ],
  }),
  spec(GRU, "runs both ways within each sequence's length", {
    attributes: both,
    inputs: [x, mixed(2, 6, 3), mixed(2, 6, 2), mixed(2, 12), int32([2, 3])],
    expected: [
      float32(
        [
          0.1015143, 0.02932809, 0.2173467, 0.2795017, 0.32634, 0.1154085, 0.4334204, -0.140047,
          0.3207595, 0.2260883, 0.4479817, -0.207281, 0.134854, -0.4973592, 0.440641, 0.2372151, 0,
          0, 0.5355119, 0.2214407, 0, 0, 0.2476304, -0.09722906,
        ],
        [3, 2, 2, 2],
      ),
      float32(
        [0.3207595, 0.2260883, 0.5355119, 0.2214407, 0.32634, 0.1154085, 0.4334204, -0.140047],
        [2, 2, 2],
      ),
    ],
  }),
  spec(GRU, "clips its gates, and takes other activations", {
    attributes: {
      ...one,
      clip: 0.5,
      activations: ["HardSigmoid", "Softsign"],
      activation_alpha: [0.25],
      activation_beta: [0.5],
    },
    inputs: [x, mixed(1, 6, 3), mixed(1, 6, 2), mixed(1, 12)],
    expected: [
      float32(
        [
          0.2083333, -0.1311728, 0.01136364, 0.125, 0.2570288, 0.04301698, 0.1747495, -0.1550322,
          0.3047192, -0.1187378, 0.1092529, 0.04908416,
        ],
        [3, 1, 2, 2],
      ),
    ],
  }),
  spec(GRU, "refuses an LSTM's weights", {
    attributes: one,
    inputs: [x, mixed(1, 8, 3), mixed(1, 8, 2)],
    error: /W must have shape/,
  }),

  spec(RNN, "needs only its weights", {
    attributes: one,
    inputs: [x, mixed(1, 2, 3), mixed(1, 2, 2)],
    expected: [
      float32(
        [
          0.6534235, -0.6794679, -0.5862119, 0.6959356, -0.8813186, -0.1519404, 0.9061009,
          0.2405906, 0.7883375, -0.07660329, -0.6963183, 0.3088269,
        ],
        [3, 1, 2, 2],
      ),
    ],
  }),
  spec(RNN, "runs both ways from given states, within each sequence's length", {
    attributes: both,
    inputs: [x, mixed(2, 2, 3), mixed(2, 2, 2), mixed(2, 4), int32([2, 3]), mixed(2, 2, 2)],
    expected: [
      float32(
        [
          0.3985089, 0.3985089, -0.8482836, 0.9743576, -0.9246824, 0.2770091, 0.8924867, -0.8162517,
          -0.8741852, 0.8666121, 0.6117227, 0.8323203, 0.967194, -0.8993387, -0.7974309, -0.8426831,
          0, 0, -0.8369359, 0.922716, 0, 0, -0.2740616, -0.2003767,
        ],
        [3, 2, 2, 2],
      ),
      float32(
        [-0.8741852, 0.8666121, -0.8369359, 0.922716, -0.9246824, 0.2770091, 0.8924867, -0.8162517],
        [2, 2, 2],
      ),
    ],
  }),
  spec(RNN, "clips before its activation", {
    attributes: { ...one, clip: 0.5, activations: ["Relu"] },
    inputs: [x, mixed(1, 2, 3), mixed(1, 2, 2), mixed(1, 4)],
    expected: [float32([0, 0, 0, 0.5, 0, 0.5, 0.0625, 0.40625, 0, 0, 0, 0.5], [3, 1, 2, 2])],
  }),
];
