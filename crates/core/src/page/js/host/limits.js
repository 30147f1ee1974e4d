// What one answer may hold. Refusing here saves Chrome from sending what the host would refuse.

export const MAX_TEXT_CHARS = 16 << 20;
export const MAX_VALUES = 1_000_000;

export class TooLarge extends Error {}

/** @param {string} text */
export function refuseIfTooLong(text) {
  if (text.length > MAX_TEXT_CHARS) throw new TooLarge();
  return text;
}
