// SortableJS drags by the browser's own drag and drop.
import Sortable from "sortablejs";
import { CARDS } from "./cards.js";

const columns = Object.entries(CARDS).map(([name, cards]) => {
  const items = cards.map((card) => `<li class="card" data-id="${card}">${card}</li>`).join("");
  const main = document.querySelector("main");
  main.insertAdjacentHTML("beforeend", `<div class="column"><h2>${name}</h2><ul>${items}</ul></div>`);
  return [name, Sortable.create(main.lastChild.lastChild, { group: "cards", animation: 150 })];
});

window.state = () => ({ board: Object.fromEntries(columns.map(([name, list]) => [name, list.toArray()])) });
