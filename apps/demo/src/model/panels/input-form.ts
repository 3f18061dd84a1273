import { element, fill, find } from "../../ui/dom.ts";
import type { Summary } from "../engine.ts";
import type { InputChoice } from "../feeds.ts";
import { type GivenFile, nameOf } from "../files.ts";
import type { PictureChoice } from "../picture.ts";
import { likelySizes, likelyValues, pictureInputOf } from "../shapes.ts";

type Fields = ReadonlyMap<string, HTMLInputElement>;

const SIZE_FIELD = { type: "number", min: "0", required: "" };
const VALUE_FIELD = {
  type: "text",
  placeholder: "Automatic",
  autocapitalize: "none",
  spellcheck: "false",
};

/**
 * The choice of a picture or random input, of the symbolic sizes, and of the small inputs' values.
 */
export class InputForm {
  readonly #form: HTMLFormElement;
  #sizeFields: Fields = new Map();
  #valueFields: Fields = new Map();
  #picture?: GivenFile;
  #takesPictures = false;

  constructor(form: HTMLFormElement, onChange: () => void) {
    this.#form = form;
    form.onchange = ({ target }) => {
      // The view itself takes the files that are picked.
      if ((target as HTMLInputElement).type !== "file") onChange();
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      onChange();
    };
  }

  /** Offers what the model can take. */
  adapt({ inputs, metadata }: Summary): void {
    this.#takesPictures = pictureInputOf(inputs) !== undefined;
    this.#sizeFields = this.#offer(".sizes", likelySizes(inputs), SIZE_FIELD);
    this.#valueFields = this.#offer(".values", likelyValues(inputs), VALUE_FIELD);
    this.#select("scaling").value = "unit";
    this.#select("fit").value = metadata.props.letter_box === "1" ? "letterbox" : "stretch";
    this.#showSource();
  }

  setPicture(picture: GivenFile | undefined): void {
    this.#picture = picture;
    const thumbnail = find<HTMLImageElement>(this.#form, "img");
    URL.revokeObjectURL(thumbnail.src);
    if (picture) thumbnail.src = URL.createObjectURL(picture.data);
    this.#showSource();
  }

  read(): InputChoice {
    const sizes = new Map<string, number>();
    for (const [name, field] of this.#sizeFields) {
      if (!field.validity.valid) {
        throw new Error(`The size "${name}" must be a whole number from 0 up.`);
      }
      sizes.set(name, field.valueAsNumber);
    }
    const values = new Map(
      [...this.#valueFields].map(([name, field]) => [name, field.value.trim()]),
    );
    const options = { scaling: this.#select("scaling").value, fit: this.#select("fit").value };
    return {
      sizes,
      values,
      picture: this.#picture && ({ file: this.#picture, ...options } as PictureChoice),
    };
  }

  #offer(
    selector: string,
    defaults: ReadonlyMap<string, unknown>,
    attributes: Record<string, string>,
  ): Fields {
    const fields = new Map<string, HTMLInputElement>();
    for (const [name, value] of defaults) {
      fields.set(name, element("input", { ...attributes, value: `${value}` }));
    }
    const group = find(this.#form, selector);
    fill(
      find(group, ".fields"),
      ...[...fields].map(([name, field]) => element("label", {}, name, field)),
    );
    group.hidden = fields.size === 0;
    return fields;
  }

  #select(name: string): HTMLSelectElement {
    return find(this.#form, `[name=${name}]`);
  }

  #showSource(): void {
    const picture = this.#takesPictures ? this.#picture : undefined;
    const random = this.#takesPictures
      ? "Random numbers"
      : "Random numbers, since it takes no picture";
    find(this.#form, ".source span").textContent = picture ? nameOf(picture.path) : random;
    find(this.#form, ".pick").hidden = !this.#takesPictures;
    for (const part of this.#form.querySelectorAll<HTMLElement>(".with-picture")) {
      part.hidden = !picture;
    }
  }
}
