// Fetches a large text, and hands it to the host in pieces.

/** What is left of each text, by its id. @type {Map<number, string>} */
const unread = new Map();
let lastId = 0;

export const textFetcher = {
  /** @param {string} url @param {number} maxBytes @param {RequestRedirect} redirect */
  async begin(url, maxBytes, redirect) {
    let bytes = 0;
    const limit = new TransformStream({
      transform(chunk, stream) {
        bytes += chunk.length;
        if (bytes > maxBytes) throw new RangeError();
        stream.enqueue(chunk);
      },
    });
    try {
      const response = await fetch(url, { redirect });
      if (!response.ok) return { failure: `its server answered ${response.status}` };
      const text = await new Response(response.body?.pipeThrough(limit)).text();
      // A host that gave up leaves its text behind.
      unread.delete(lastId - 1);
      unread.set(++lastId, text);
      return { id: lastId, bytes };
    } catch {
      return {
        failure: bytes > maxBytes ? `it is over ${maxBytes >> 20} MiB` : "the page may not read it, or cannot reach it",
      };
    }
  },

  /** Null at the end. @param {number} id @param {number} length */
  next(id, length) {
    const rest = unread.get(id);
    if (!rest) return (unread.delete(id), null);
    const end = length + (/[\ud800-\udbff]/.test(rest.charAt(length - 1)) ? 1 : 0);
    unread.set(id, rest.slice(end));
    return rest.slice(0, end);
  },
};
