// What one answer may hold. Refusing here saves Chrome from sending what the host would refuse.

export const MAX_TEXT_CHARS = 16 << 20;
export const MAX_VALUES = 1_000_000;
