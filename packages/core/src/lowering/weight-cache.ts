/**
 * A session's constants in a backend, each once for every form that its kernels need it in. All
 * plans share them.
 */
export class WeightCache<Packed> {
  readonly #forms = new Map<object, Map<string, Packed>>();

  /**
   * `source` is a constant, or what was made of one. `pack` is called the first time that it is
   * wanted in this form.
   */
  obtain(source: object, form: string, pack: () => Packed): Packed {
    const known = this.find(source, form);
    if (known !== undefined) return known;
    const packed = pack();
    this.#forms.set(
      source,
      (this.#forms.get(source) ?? new Map<string, Packed>()).set(form, packed),
    );
    return packed;
  }

  find(source: object, form: string): Packed | undefined {
    return this.#forms.get(source)?.get(form);
  }
}
