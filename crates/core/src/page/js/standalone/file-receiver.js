// Builds files inside a browser that cannot read our disk, and gives them to an input.

/** @param {HTMLInputElement} input */
export function createFileReceiver(input) {
  /** @type {Uint8Array<ArrayBuffer>[][]} */
  const contents = [];
  return {
    /** @param {number} index @param {string} base64 */
    add(index, base64) {
      const text = atob(base64);
      const bytes = new Uint8Array(text.length);
      for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
      (contents[index] ??= []).push(bytes);
    },
    /** @param {{name: string, type: string, lastModified: number}[]} files */
    give(files) {
      const transfer = new DataTransfer();
      files.forEach((file, index) => transfer.items.add(new File(contents[index] ?? [], file.name, file)));
      contents.length = 0;
      input.files = transfer.files;
      input.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
      input.dispatchEvent(new Event("change", { bubbles: true }));
    },
  };
}
