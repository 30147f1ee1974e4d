import { javascript } from "@codemirror/lang-javascript";
import { EditorView, basicSetup } from "codemirror";

// So long that only a part of it is drawn.
const doc = Array.from({ length: 500 }, (_, line) => `let v${line} = ${line};`).join("\n");
const view = new EditorView({
  doc,
  parent: document.querySelector("main"),
  extensions: [
    basicSetup,
    javascript(),
    EditorView.theme({ "&": { height: "200px" } }),
    EditorView.contentAttributes.of({ "aria-label": "Source" }),
  ],
});

window.state = () => String(view.state.doc);
