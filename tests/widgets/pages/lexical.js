import { createEmptyHistoryState, registerHistory } from "@lexical/history";
import { registerRichText } from "@lexical/rich-text";
import { $createParagraphNode, $createTextNode, $getRoot, FORMAT_TEXT_COMMAND, createEditor } from "lexical";

document.querySelector("main").innerHTML =
  '<button>Bold</button><div contenteditable role="textbox" aria-label="Message"></div>';
const editor = createEditor({ onError: console.error });
editor.setRootElement(document.querySelector("[contenteditable]"));
registerRichText(editor);
registerHistory(editor, createEmptyHistoryState(), 300);
editor.update(() => {
  for (const text of ["First draft.", "To be replaced."])
    $getRoot().append($createParagraphNode().append($createTextNode(text)));
});
document.querySelector("button").onclick = () => editor.dispatchCommand(FORMAT_TEXT_COMMAND, "bold");

const written = (node) => (node.hasFormat?.("bold") ? `*${node.getTextContent()}*` : node.getTextContent());
const paragraph = (node) => node.getChildren().map(written).join("");
window.state = () => editor.read(() => $getRoot().getChildren().map(paragraph));
