import { exampleSetup } from "prosemirror-example-setup";
import "prosemirror-example-setup/style/style.css";
import "prosemirror-menu/style/menu.css";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import "prosemirror-view/style/prosemirror.css";

const paragraphs = ["First draft.", "To be replaced."].map((text) => schema.node("paragraph", null, schema.text(text)));
const view = new EditorView(document.querySelector("main"), {
  state: EditorState.create({ doc: schema.node("doc", null, paragraphs), plugins: exampleSetup({ schema }) }),
  attributes: { "aria-label": "Article" },
});

window.state = () => String(view.state.doc);
