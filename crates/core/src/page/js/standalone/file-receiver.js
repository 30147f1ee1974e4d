// Builds files inside a browser that cannot read our disk, and gives them to an input or drops them.

/** @param {Element} target */
export function createFileReceiver(target) {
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
      if (target instanceof HTMLInputElement && target.type === "file") {
        target.files = transfer.files;
        target.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
        return target.dispatchEvent(new Event("change", { bubbles: true }));
      }
      const init = { dataTransfer: transfer, bubbles: true, cancelable: true, composed: true };
      const isTaken = (/** @type {string} */ type) => !target.dispatchEvent(new DragEvent(type, init));
      isTaken("dragenter");
      const isAccepted = isTaken("dragover");
      isTaken(isAccepted ? "drop" : "dragleave");
      return isAccepted;
    },
  };
}
