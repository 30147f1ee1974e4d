// CDP can give files only to an input. So the pickers of the File System API open one, and hand out read-only handles.
import { replace } from "./replace.js";

/** @typedef {File | Map<string, any>} Entry A folder is a map of entries by name. */

/** @param {string} name @param {Entry} entry @returns {FileSystemHandle} */
function handleFor(name, entry) {
  const permission = async (/** @type {{mode?: string} | undefined} */ wanted) =>
    wanted?.mode === "readwrite" ? "denied" : "granted";
  const common = { name, queryPermission: permission, requestPermission: permission };
  if (entry instanceof File) {
    const createWritable = () => Promise.reject(new DOMException("The file is read-only.", "NotAllowedError"));
    const file = { ...common, kind: "file", getFile: async () => entry, createWritable };
    return Object.setPrototypeOf(file, FileSystemFileHandle.prototype);
  }
  const child = async (/** @type {string} */ wanted) => {
    if (!entry.has(wanted)) throw new DOMException("There is no such entry.", "NotFoundError");
    return handleFor(wanted, entry.get(wanted));
  };
  const listing = (/** @type {(name: string, handle: FileSystemHandle) => unknown} */ pick) =>
    async function* () {
      for (const [inner, content] of entry) yield pick(inner, handleFor(inner, content));
    };
  const entries = listing((inner, handle) => [inner, handle]);
  const [keys, values] = [listing((inner) => inner), listing((_, handle) => handle)];
  const folder = { ...common, kind: "directory", entries, keys, values, [Symbol.asyncIterator]: entries };
  Object.assign(folder, { getFileHandle: child, getDirectoryHandle: child });
  return Object.setPrototypeOf(folder, FileSystemDirectoryHandle.prototype);
}

/** @param {File[]} files */
function folderOf(files) {
  const top = new Map();
  for (const file of files) {
    const folders = file.webkitRelativePath.split("/").slice(0, -1);
    const folder = folders.reduce((up, name) => up.get(name) ?? up.set(name, new Map()).get(name), top);
    folder.set(file.name, file);
  }
  const [[name, entry] = ["", top]] = top;
  return handleFor(name, entry);
}

/** Returns what undoes it, which also cancels a picker that has got no files. */
export function standInForPickers() {
  const ended = new AbortController();
  /** @param {{multiple?: boolean, webkitdirectory?: boolean}} kind @returns {Promise<File[]>} */
  const choose = (kind) =>
    new Promise((resolve, reject) => {
      const input = Object.assign(document.createElement("input"), { type: "file" }, kind);
      input.onchange = () => resolve([...(input.files ?? [])]);
      ended.signal.addEventListener("abort", () =>
        reject(new DOMException("The user aborted a request.", "AbortError")),
      );
      input.click();
    });
  return [
    replace(window, "showOpenFilePicker", async (call, args) => {
      if (ended.signal.aborted) return call(...args);
      return (await choose({ multiple: !!args[0]?.multiple })).map((file) => handleFor(file.name, file));
    }),
    replace(window, "showDirectoryPicker", async (call, args) =>
      ended.signal.aborted ? call(...args) : folderOf(await choose({ webkitdirectory: true })),
    ),
    () => ended.abort(),
  ];
}
