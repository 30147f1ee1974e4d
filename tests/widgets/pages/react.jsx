// What the React pages share.
import { createElement, useState } from "react";
import { createRoot } from "react-dom/client";

export const render = (app) => createRoot(document.querySelector("main")).render(createElement(app));

/** React state that the test can read. Returns it, and a maker of setters for its keys. */
export function useExposed(initial) {
  const [state, setState] = useState(initial);
  window.state = () => state;
  return [state, (key) => (value) => setState((old) => ({ ...old, [key]: value }))];
}

export const COUNTRIES = ["Austria", "Brazil", "Chile", "Denmark", "Niger", "Nigeria", "Norway", "Peru", "Zambia"];
