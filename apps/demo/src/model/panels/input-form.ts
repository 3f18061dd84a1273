import { element, fill, find } from "../../ui/dom.ts";
import type { Summary } from "../engine.ts";
import type { InputChoice } from "../feeds.ts";
import type { GivenFile } from "../files.ts";
import type { PictureChoice } from "../picture.ts";
import { likelySizes, pictureInputOf } from "../shapes.ts";

/** The choice of a picture or random input, and of the symbolic sizes. */
export class InputForm {
  readonly #form: HTMLFormElement;
  #sizeFields = new Map<string, HTMLInputElement>();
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
    find(form, ".random").onclick = () => {
      this.setPicture(undefined);
      onChange();
    };
  }

  /** Offers what the model can take. */
  adapt({ inputs, metadata }: Summary): void {
    this.#takesPictures = pictureInputOf(inputs) !== undefined;
    this.#sizeFields = new Map();
    const labels = [...likelySizes(inputs)].map(([name, size]) => {
      const field = element("input", { type: "number", min: "0", required: "", value: `${size}` });
      this.#sizeFields.set(name, field);
      return element("label", {}, name, field);
    });
    fill(find(this.#form, ".sizes"), ...labels);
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
      if (!field.validity.valid) throw new Error(`The size "${name}" must be a whole number from 0 up.`);
      sizes.set(name, field.valueAsNumber);
    }
    const options = { scaling: this.#select("scaling").value, fit: this.#select("fit").value };
    return { sizes, picture: this.#picture && ({ file: this.#picture, ...options } as PictureChoice) };
  }

  #select(name: string): HTMLSelectElement {
    return find(this.#form, `[name=${name}]`);
  }

  #showSource(): void {
    const picture = this.#takesPictures ? this.#picture : undefined;
    const random = this.#takesPictures ? "Random numbers" : "Random numbers, since it takes no picture";
    find(this.#form, ".source span").textContent = picture?.path.split("/").at(-1) ?? random;
    find(this.#form, ".pick").hidden = !this.#takesPictures;
    for (const part of this.#form.querySelectorAll<HTMLElement>(".with-picture")) part.hidden = !picture;
  }
}
