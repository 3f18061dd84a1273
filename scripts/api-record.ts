// Writes each package's public API to its api.txt, from the built declarations. With --check, it
// compares instead.
import { join, relative } from "node:path";
import { $ } from "bun";
import { type Node, SyntaxKind } from "typescript/ast";
import { API, ModuleKind, SymbolFlags, type Symbol as TypeScriptSymbol } from "typescript/async";
import { type Entry, listPackages, type Package, ROOT } from "./packages.ts";

const packages = listPackages();
const api = new API({ cwd: ROOT });
const entryFiles = packages.flatMap(({ entries }) => entries.flatMap(({ types }) => types ?? []));
const program = await api.createProgram(entryFiles, { module: ModuleKind.NodeNext, types: [] });
const { checker } = program.getProject();

function byName(a: TypeScriptSymbol, b: TypeScriptSymbol): number {
  return a.name.localeCompare(b.name, "en");
}

async function originOf(symbol: TypeScriptSymbol): Promise<TypeScriptSymbol> {
  return symbol.flags & SymbolFlags.Alias ? await checker.getAliasedSymbol(symbol) : symbol;
}

function ownerOf({ declarations }: TypeScriptSymbol): Package | undefined {
  return packages.find(({ folder }) => declarations[0]?.path.startsWith(`${folder}/`));
}

/** The top-level statements that declare a symbol. Members and parameters have none. */
async function statementsOf({ declarations }: TypeScriptSymbol): Promise<Node[]> {
  const nodes = await Promise.all(declarations.map((handle) => handle.resolve()));
  return nodes
    .flatMap((node) =>
      node?.kind === SyntaxKind.VariableDeclaration ? node.parent.parent : (node ?? []),
    )
    .filter(({ parent }) => parent?.kind === SyntaxKind.SourceFile);
}

/**
 * Comments, file paths, trailing commas and protected constructors are left out, so that only a
 * change to the API changes the record.
 */
async function linesOf(symbol: TypeScriptSymbol): Promise<string[]> {
  return (await statementsOf(symbol)).map((statement) =>
    statement
      .getText()
      .replace(/^(export )?(declare )?/, "")
      .replace(/^ *\/\*\*.*?\*\/\n/gms, "")
      .replace(/^ *protected constructor.*\n/gm, "")
      .replace(/import\("[^"]+"\)\./g, "")
      .replaceAll(", }", " }"),
  );
}

function namesIn(node: Node): Node[] {
  if (node.kind === SyntaxKind.Constructor && node.getText().startsWith("protected")) return [];
  const names = node.kind === SyntaxKind.Identifier ? [node] : [];
  node.forEachChild((child) => void names.push(...namesIn(child)));
  return names;
}

async function mentionedBy(symbol: TypeScriptSymbol): Promise<TypeScriptSymbol[]> {
  const named = await checker.getSymbolAtLocation((await statementsOf(symbol)).flatMap(namesIn));
  return Promise.all([...new Set(named)].filter((other) => other !== undefined).map(originOf));
}

async function exportsOf({ specifier, types }: Entry): Promise<TypeScriptSymbol[]> {
  if (!types) return [];
  const file = await program.getSourceFile(types);
  const module = file && (await checker.getSymbolAtLocation(file));
  if (!module) throw new Error(`${specifier} has no declarations at ${types}.`);
  return [...(await checker.getExportsOfModule(module))].sort(byName);
}

/** The lines of what the exports' types name, directly or not, and the package does not export. */
async function hiddenLines(
  owner: Package,
  exported: ReadonlySet<TypeScriptSymbol>,
): Promise<string[]> {
  const reached = new Set(exported);
  // The loop also visits what it adds to the set.
  for (const symbol of reached) {
    for (const other of await mentionedBy(symbol)) if (ownerOf(other) === owner) reached.add(other);
  }
  const hidden = [...reached.difference(exported)].sort(byName);
  return (await Promise.all(hidden.map(linesOf))).flat();
}

async function recordOf(owner: Package): Promise<string> {
  const lines = [`// The public API of ${owner.name}. "bun run api" writes this file.`];
  const declared = new Set<TypeScriptSymbol>();
  for (const entry of owner.entries.filter(({ specifier }) => !specifier.endsWith("/internal"))) {
    lines.push("", `// ${entry.specifier}`);
    for (const symbol of await exportsOf(entry)) {
      const origin = await originOf(symbol);
      const isFirstSeen = ownerOf(origin) === owner && !declared.has(origin);
      if (isFirstSeen) {
        declared.add(origin);
        lines.push(...(await linesOf(origin)));
      }
      const from = `from "${ownerOf(origin)?.name}"`;
      if (origin.name !== symbol.name) {
        lines.push(`export { ${origin.name} as ${symbol.name} } ${from};`);
      } else if (!isFirstSeen) lines.push(`export { ${symbol.name} } ${from};`);
    }
  }
  const hidden = await hiddenLines(owner, declared);
  if (hidden.length > 0) lines.push("", "// Not exported, but part of the types above", ...hidden);
  return `${lines.join("\n")}\n`;
}

for (const owner of packages) {
  const path = join(owner.folder, "api.txt");
  const record = await recordOf(owner);
  if (!process.argv.includes("--check")) await Bun.write(path, record);
  else if (
    (await $`diff --unified --new-file ${path} - < ${new Response(record)}`.nothrow()).exitCode !==
    0
  ) {
    console.error(
      `${relative(ROOT, path)} is out of date. If the change is meant, run "bun run api" and commit it.`,
    );
    process.exitCode = 1;
  }
}
await api.close();
