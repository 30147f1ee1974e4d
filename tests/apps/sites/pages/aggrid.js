import { AllCommunityModule, ModuleRegistry, createGrid } from "ag-grid-community";
import { save } from "./save.js";

ModuleRegistry.registerModules([AllCommunityModule]);

const main = document.querySelector("main");
main.style.cssText = "height: 600px; width: 1000px; max-width: none";
const weeks = {
  rowData: Array.from({ length: 300 }, (_, row) => ({ row })),
  columnDefs: Array.from({ length: 30 }, (_, column) => ({
    headerName: `Week ${column}`,
    pinned: column === 0,
    valueGetter: ({ data }) => `${data.row}:${column}`,
  })),
};
const parts = {
  rowData: Array.from({ length: 10000 }, (_, id) => ({ part: `Part ${id}`, stock: (id * 37) % 1000, state: "Active" })),
  columnDefs: [
    { field: "part", filter: true, floatingFilter: true },
    { field: "stock", editable: true },
    {
      field: "state",
      editable: true,
      cellEditor: "agSelectCellEditor",
      cellEditorParams: { values: ["Active", "Paused", "Retired"] },
    },
  ],
  onCellValueChanged: ({ data }) => save(data),
};
createGrid(main, location.search === "?wide" ? weeks : parts);
