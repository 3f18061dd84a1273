import { type GivenFile, givenFile } from "./files.ts";

async function childrenOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const children: FileSystemEntry[] = [];
  // A reader gives a folder's entries a batch at a time.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (batch.length === 0) return children;
    children.push(...batch);
  }
}

async function filesIn(entry: FileSystemEntry): Promise<GivenFile[]> {
  if (entry.isDirectory) {
    const children = await childrenOf(entry as FileSystemDirectoryEntry);
    return (
      await Promise.all(children.filter(({ name }) => !name.startsWith(".")).map(filesIn))
    ).flat();
  }
  const data = await new Promise<File>((resolve, reject) =>
    (entry as FileSystemFileEntry).file(resolve, reject),
  );
  return [givenFile(entry.fullPath.slice(1), data)];
}

async function filesOf(item: DataTransferItem): Promise<GivenFile[]> {
  const entry = item.webkitGetAsEntry();
  if (entry?.isDirectory) return filesIn(entry);
  const data = item.getAsFile();
  return data ? [givenFile(data.name, data)] : [];
}

/** Makes the whole page a target for files and folders. */
export function acceptDrops(onDrop: (files: Promise<GivenFile[]>) => void): void {
  const hasFiles = ({ dataTransfer }: DragEvent) => dataTransfer?.types.includes("Files");
  const highlight = (isOn: boolean) => document.body.classList.toggle("dragging", isOn);

  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("dragleave", ({ relatedTarget }) => {
    if (relatedTarget === null) highlight(false);
  });
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(false);
    onDrop(
      Promise.all([...(event.dataTransfer?.items ?? [])].map(filesOf)).then((files) =>
        files.flat(),
      ),
    );
  });
}
