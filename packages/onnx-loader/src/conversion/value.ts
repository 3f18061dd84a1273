import type { Tensor } from "@sardonyx/core";
import { quote } from "@sardonyx/core/plugin";
import { unsupported } from "../errors.ts";
import type { onnx } from "../generated/onnx.js";
import { tensorOf } from "../proto/tensor.ts";
import { type AttributeInput, makeNode } from "../writing/make.ts";
import { checkFits, convertConstant, storeValues } from "./constants.ts";
import type { Context } from "./context.ts";
import type { ConvertedTensor } from "./conversions.ts";
import { castTarget } from "./type-attributes.ts";
import type { Form, ValueType } from "./value-types.ts";

/**
 * The graph that defines a value. Whatever makes the value's other form is added there, for all
 * readers to share.
 */
export interface Home {
  readonly context: Context;
  readonly nodes: onnx.NodeProto[];
}

/**
 * A value of the model. It is made in one form, and gets the other when a node first asks for that.
 */
export class Value {
  readonly name: string;
  readonly type: ValueType;
  /** The form that costs no Cast. */
  readonly ownForm: Form;
  protected readonly home: Home;
  protected readonly names: Partial<Record<Form, string>>;

  /** `madeAs` is the name that its producer writes. */
  constructor(home: Home, name: string, type: ValueType, form: Form, madeAs = name) {
    this.home = home;
    this.name = name;
    this.type = type;
    this.ownForm = form;
    this.names = { [form]: madeAs };
  }

  /** Whether its own name stands for the new type. */
  get isConverted(): boolean {
    return this.names.converted === this.name;
  }

  /** The name of the value in that form. */
  read(form: Form, _mayClamp = false): string {
    this.names[form] ??= this.cast(form);
    return this.names[form];
  }

  /** Gives the value its last form, if no node has. */
  settle(): void {}

  protected cast(form: Form): string {
    const { context } = this.home;
    const { from, to, source, target } = context.conversion;
    if (this.type.isContainer) {
      const problem = `is needed both with ${source} and with ${target} elements`;
      throw unsupported(
        `The sequence or optional ${quote(this.name)} ${problem}, and Cast takes only tensors.`,
      );
    }
    context.report.insertedCasts++;
    const input = this.names[form === "converted" ? "original" : "converted"] as string;
    return this.addNode("Cast", [input], {
      to: castTarget(form === "converted" ? to : from, context),
    });
  }

  /** The output takes the value's own name if that is free. */
  protected addNode(
    operator: string,
    inputs: readonly string[],
    attributes: Record<string, AttributeInput>,
  ): string {
    const fresh = this.home.context.names.next(this.name);
    const output = this.isNameTaken ? fresh : this.name;
    this.home.nodes.push(
      Object.assign(makeNode(operator, inputs, [output], attributes), { name: fresh }),
    );
    return output;
  }

  protected get isNameTaken(): boolean {
    return Object.values(this.names).includes(this.name);
  }
}

/**
 * An initializer or a Constant of the old type. It stays where it is, in the form that is asked for
 * first.
 */
export class ConstantValue extends Value {
  readonly #proto: onnx.TensorProto;
  readonly #original: Tensor;
  readonly #converted: ConvertedTensor;

  constructor(home: Home, name: string, proto: onnx.TensorProto) {
    const { conversion } = home.context;
    super(home, name, { element: conversion.from }, "converted");
    this.names.converted = undefined;
    this.#proto = proto;
    this.#original = tensorOf(proto);
    this.#converted = conversion.convert(this.#original);
  }

  override read(form: Form, mayClamp = false): string {
    const { context } = this.home;
    if (form === "converted") {
      checkFits(this.name, this.#converted, mayClamp, context);
      this.names.converted ??= this.#place(
        convertConstant(this.name, this.#converted, mayClamp, context),
      );
      return this.names.converted;
    }
    // Runtimes that lack int64 cannot load it as data, but can fold a Cast. Floats would lose their
    // last digits.
    if (context.conversion.source === "int64" && this.#converted.misfit === undefined) {
      this.read("converted");
      return super.read("original");
    }
    this.names.original ??= this.#place(this.#original);
    return this.names.original;
  }

  override settle(): void {
    if (!this.isNameTaken && this.#converted.misfit === undefined) this.read("converted");
  }

  #place(tensor: Tensor): string {
    if (this.isNameTaken) return this.addNode("Constant", [], { value: tensor });
    if (tensor !== this.#original) storeValues(this.#proto, tensor);
    return this.name;
  }
}
