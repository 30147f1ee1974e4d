// Runs in Chrome's PDF viewer, which alone has the file that it shows: a blob may be gone, and a POST cannot be repeated.

const VIEWER_ORIGIN = "chrome-extension://mhjfbmdgcfjbbpaeojofohoefgiehjai";
const BLOCK_BYTES = 4 << 20;

/** The bytes from `offset` on, or why there are none, as JSON. @param {number} offset @param {number} total Once known. */
export async function readPdfBlock(offset, total) {
  if (location.origin !== VIEWER_ORIGIN) return JSON.stringify("loading");
  /** @type {any} */
  const viewer = document.querySelector("pdf-viewer");
  if (viewer?.shadowRoot?.querySelector("viewer-password-dialog")) return JSON.stringify("locked");
  if (viewer?.loadState_ !== "success") return JSON.stringify(viewer?.loadState_ === "failed" ? "damaged" : "loading");
  // The first block has a size of Chrome's choosing.
  const size = Math.min(BLOCK_BYTES, total - offset);
  const block = await viewer.pluginController_.getSaveDataBlock?.("ORIGINAL", offset, size);
  if (!block) return JSON.stringify("unavailable");
  const base64 = /** @type {any} */ (new Uint8Array(block.dataToSave)).toBase64();
  return JSON.stringify({ block: { total: block.totalFileSize, base64 } });
}
