// Wraps WebGL to count what the backend holds, and to act as a GPU that has only what WebGL 2
// guarantees.
const GL = WebGL2RenderingContext;

const LEAST = {
  [GL.MAX_TEXTURE_SIZE]: 2048,
  [GL.MAX_ARRAY_TEXTURE_LAYERS]: 256,
  [GL.MAX_TEXTURE_IMAGE_UNITS]: 16,
  [GL.MAX_DRAW_BUFFERS]: 4,
  [GL.MAX_COLOR_ATTACHMENTS]: 4,
  [GL.MAX_FRAGMENT_UNIFORM_VECTORS]: 224,
};

export const counts = {
  textures: 0,
  framebuffers: 0,
  buffers: 0,
  texturesMade: 0,
  shaders: 0,
  uploads: 0,
  draws: 0,
  reads: 0,
};
export const gpu = {
  context: undefined,
  renderer: undefined,
  hiddenExtension: undefined,
  beforeDraw: undefined,
  /** A piece of GLSL, and what a faulty driver makes of it. */
  miscompile: ["", ""],
  fragmentSources: [],
};

const { shaderSource } = GL.prototype;
GL.prototype.shaderSource = function (shader, source) {
  if (source.includes("gl_FragCoord")) gpu.fragmentSources.push(source);
  shaderSource.call(this, shader, source.replace(...gpu.miscompile));
};

function wrap(method, wrapper) {
  const original = GL.prototype[method];
  GL.prototype[method] = function (...args) {
    gpu.context = this;
    return wrapper(() => original.apply(this, args), ...args);
  };
}

function count(method, counter, change = 1) {
  wrap(method, (proceed) => {
    counts[counter] += change;
    return proceed();
  });
}

function hold(method, limit, measure) {
  wrap(method, (proceed, ...args) => {
    const result = proceed();
    if (measure(...args) > LEAST[limit]) {
      throw new Error(`${method} exceeds a limit of ${LEAST[limit]}.`);
    }
    return result;
  });
}

/** It counts a vector for every entry of every uniform, which is the most that they can take. */
function uniformVectors(program) {
  const gl = gpu.context;
  const length = gl.getProgramParameter(program, GL.ACTIVE_UNIFORMS);
  return Array.from({ length }, (_, index) => gl.getActiveUniform(program, index).size).reduce(
    (a, b) => a + b,
    0,
  );
}

for (const kind of ["Texture", "Framebuffer", "Buffer"]) {
  count(`create${kind}`, `${kind.toLowerCase()}s`);
  count(`delete${kind}`, `${kind.toLowerCase()}s`, -1);
}
count("createTexture", "texturesMade");
count("compileShader", "shaders");
count("texSubImage3D", "uploads");
count("drawArrays", "draws");
count("getBufferSubData", "reads");

wrap("drawArrays", (proceed) => {
  gpu.beforeDraw?.();
  return proceed();
});
wrap("getExtension", (proceed, name) => (name === gpu.hiddenExtension ? null : proceed()));
wrap(
  "getParameter",
  (proceed, name) => (typeof proceed() === "string" && gpu.renderer) || (LEAST[name] ?? proceed()),
);

hold("texStorage3D", GL.MAX_TEXTURE_SIZE, (_target, _levels, _format, width, height) =>
  Math.max(width, height),
);
hold("texStorage3D", GL.MAX_ARRAY_TEXTURE_LAYERS, (...args) => args[5]);
hold("activeTexture", GL.MAX_TEXTURE_IMAGE_UNITS, (unit) => unit - GL.TEXTURE0 + 1);
hold("drawBuffers", GL.MAX_DRAW_BUFFERS, (buffers) => buffers.length);
hold("linkProgram", GL.MAX_FRAGMENT_UNIFORM_VECTORS, uniformVectors);
