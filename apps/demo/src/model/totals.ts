export type Totals = readonly (readonly [key: string, amount: number])[];

/** Adds up the amounts by key, largest first. */
export function totals(entries: Totals): Totals {
  const sums = new Map<string, number>();
  for (const [key, amount] of entries) sums.set(key, (sums.get(key) ?? 0) + amount);
  return [...sums].sort((a, b) => b[1] - a[1]);
}
