export const CARDS = { Todo: ["Plan", "Build", "Test"], Doing: ["Review"], Done: [] };

/** The board with one card moved. */
export function moved(board, card, column, index) {
  const next = Object.fromEntries(
    Object.entries(board).map(([name, cards]) => [name, cards.filter((c) => c !== card)]),
  );
  next[column].splice(index, 0, card);
  return next;
}
