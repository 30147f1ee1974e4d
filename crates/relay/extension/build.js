// `tabwright install` writes its own build here. The manifest would not do: Chrome may pair a new one with cached scripts.
export const BUILD = "not installed by tabwright";
