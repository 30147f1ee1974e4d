// One tabwright process, which takes this extension for a browser's debugging endpoint.

export class Client {
  isClosed = false;

  /** @param {(text: string) => void} write */
  constructor(write) {
    this.write = write;
  }

  /** @param {object} message */
  send(message) {
    if (!this.isClosed) this.write(JSON.stringify(message));
  }

  /** @param {string} method @param {object | undefined} params @param {string} [sessionId] */
  emit(method, params, sessionId) {
    this.send({ method, params, sessionId });
  }
}

/** By their channels. @type {Map<number, Client>} */
export const clients = new Map();

/** Something that an extension cannot do. The agent gets it as `unsupported`, with the hint. */
export class Refusal extends Error {
  /** @param {string} message @param {string} hint */
  constructor(message, hint) {
    super(message);
    this.hint = hint;
  }
}

/** An error as CDP has it. @param {unknown} thrown @returns {{message: string, hint?: string}} */
export function protocolError(thrown) {
  if (thrown instanceof Refusal) return { message: thrown.message, hint: thrown.hint };
  const message = thrown instanceof Error ? thrown.message : String(thrown);
  try {
    // `chrome.debugger` hands on the protocol's own errors as JSON text.
    return { message, ...JSON.parse(message) };
  } catch {
    return { message };
  }
}
