// The messages on the native port. `src/wire.rs` is the other end, and describes them.

/** @typedef {{channel: number, text: string, more?: boolean}} Piece */

/** Chrome takes 64 MiB from an extension, and escaping can make one character six bytes. */
const PIECE_LENGTH = 4 << 20;

/** @param {number} channel @param {string} text @returns {Generator<Piece>} */
export function* split(channel, text) {
  let start = 0;
  while (text.length - start > PIECE_LENGTH) {
    let end = start + PIECE_LENGTH;
    // Half of a surrogate pair is not text.
    if ((text.charCodeAt(end) & 0xfc00) === 0xdc00) end -= 1;
    yield { channel, text: text.slice(start, end), more: true };
    start = end;
  }
  yield { channel, text: text.slice(start) };
}

/** Calls `deliver` with each whole message. @param {(channel: number, text: string) => void} deliver */
export function joiner(deliver) {
  let begun = "";
  return (/** @type {Piece} */ { channel, text, more }) => {
    const whole = begun + text;
    begun = more ? whole : "";
    if (!more) deliver(channel, whole);
  };
}
