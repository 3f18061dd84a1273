import { SardonyxError } from "@sardonyx/core";
import type { Context } from "./context.ts";
import type { Texture } from "./texture.ts";
import { waitUntil } from "./wait.ts";

const MOST_PROGRAMS = 1024;

/** One triangle that covers the viewport. */
const VERTEX_SHADER = `#version 300 es
void main() {
  gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);
}`;

export interface Shader {
  /**
   * Shaders with the same key have the same source. No key holds a size, so shaders serve every
   * shape.
   */
  readonly key: string;
  source(): string;
}

const SETTERS = {
  float: "uniform1fv",
  bool: "uniform1iv",
  int: "uniform1iv",
  ivec2: "uniform2iv",
  ivec3: "uniform3iv",
  ivec4: "uniform4iv",
  uint: "uniform1uiv",
  uvec2: "uniform2uiv",
} as const;

export interface Uniform {
  readonly type: keyof typeof SETTERS;
  /** The numbers of one value, or of the first few of an array. */
  readonly values: number[];
}

export type Uniforms = Readonly<Record<string, Uniform>>;

/** A shader that is being compiled, or has been. */
class Program {
  readonly #context: Context;
  readonly #handle: WebGLProgram;
  readonly #fragment: WebGLShader;
  readonly #locations = new Map<string, WebGLUniformLocation | null>();
  #isLinked = false;

  constructor(context: Context, vertex: WebGLShader, source: string) {
    const { gl } = context;
    this.#context = context;
    this.#fragment = compile(context, gl.FRAGMENT_SHADER, source);
    this.#handle = gl.createProgram();
    gl.attachShader(this.#handle, vertex);
    gl.attachShader(this.#handle, this.#fragment);
    gl.linkProgram(this.#handle);
  }

  isCompiled({ COMPLETION_STATUS_KHR }: KHR_parallel_shader_compile): boolean {
    return (
      this.#isLinked ||
      this.#context.gl.getProgramParameter(this.#handle, COMPLETION_STATUS_KHR) !== false
    );
  }

  /** A texture called `x` is `x_texture` in the shader, beside `x_extent`. */
  draw(
    target: Texture,
    fillsAllLayers: boolean,
    textures: readonly [string, Texture][],
    uniforms: Uniforms,
  ): void {
    const { gl } = this.#context;
    this.#checkLinked();
    gl.useProgram(this.#handle);
    for (const [unit, [name, texture]] of textures.entries()) {
      gl.activeTexture(gl.TEXTURE0 + unit);
      texture.bind();
      gl.uniform1i(this.#locate(`${name}_texture`), unit);
      gl.uniform3i(
        this.#locate(`${name}_extent`),
        texture.width,
        texture.layerTexels,
        texture.layers,
      );
    }
    for (const name in uniforms) {
      gl[SETTERS[uniforms[name].type]](this.#locate(name), uniforms[name].values);
    }
    for (let layer = 0; layer < (fillsAllLayers ? 1 : target.layers); layer++) {
      target.bindTarget(fillsAllLayers ? "all" : layer);
      gl.uniform3i(
        this.#locate("target"),
        target.width,
        layer * target.layerTexels,
        target.layerTexels,
      );
      gl.drawArrays(gl.TRIANGLES, 0, 3);
    }
  }

  delete(): void {
    this.#context.gl.deleteProgram(this.#handle);
    this.#context.gl.deleteShader(this.#fragment);
  }

  #locate(name: string): WebGLUniformLocation | null {
    if (!this.#locations.has(name)) {
      this.#locations.set(name, this.#context.gl.getUniformLocation(this.#handle, name));
    }
    return this.#locations.get(name) ?? null;
  }

  #checkLinked(): void {
    const { gl } = this.#context;
    this.#isLinked ||= gl.getProgramParameter(this.#handle, gl.LINK_STATUS);
    if (this.#isLinked) return;
    this.#context.check();
    const log = gl.getShaderInfoLog(this.#fragment) || gl.getProgramInfoLog(this.#handle);
    throw new SardonyxError(
      "BACKEND_FAILED",
      `This GPU cannot compile a shader. Use another backend. It says: ${log}`,
    );
  }
}

function compile(context: Context, stage: GLenum, source: string): WebGLShader {
  const { gl } = context;
  const shader = gl.createShader(stage);
  if (!shader) throw context.failure();
  gl.shaderSource(shader, source);
  gl.compileShader(shader);
  return shader;
}

/** The programs of a context. It keeps those that were used last. */
export class Programs {
  readonly #context: Context;
  readonly #parallel: KHR_parallel_shader_compile | null;
  readonly #vertex: WebGLShader;
  readonly #programs = new Map<string, Program>();

  constructor(context: Context) {
    this.#context = context;
    this.#parallel = context.gl.getExtension("KHR_parallel_shader_compile");
    this.#vertex = compile(context, context.gl.VERTEX_SHADER, VERTEX_SHADER);
  }

  get({ key, source }: Shader): Program {
    const program = this.#programs.get(key) ?? new Program(this.#context, this.#vertex, source());
    this.#programs.delete(key);
    this.#programs.set(key, program);
    if (this.#programs.size > MOST_PROGRAMS) {
      const [[oldestKey, oldest]] = this.#programs;
      this.#programs.delete(oldestKey);
      oldest.delete();
    }
    return program;
  }

  /**
   * Hands all the shaders to the driver before it asks after any, so that they compile side by
   * side.
   */
  async compile(shaders: Iterable<Shader>): Promise<void> {
    const programs = Array.from(shaders, (shader) => this.get(shader));
    const parallel = this.#parallel;
    if (parallel) await waitUntil(() => programs.every((program) => program.isCompiled(parallel)));
  }
}
