import { Autocomplete, MenuItem, Slider, TextField } from "@mui/material";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import Select from "react-select";
import AsyncSelect from "react-select/async";
import { save } from "./save.js";

const FRUITS = ["Apple", "Mango", "Mangosteen", "Pear"];
const OPTIONS = FRUITS.map((label) => ({ label, value: label }));

function Lists() {
  const [state, setState] = useState({ size: "Small" });
  const set = (change) => {
    setState({ ...state, ...change });
    save({ ...state, ...change });
  };
  const load = async (query) => (await fetch("/style.css"), OPTIONS.filter(({ label }) => label.includes(query)));
  return (
    <div style={{ display: "grid", gap: 16 }}>
      {/* The largest size is sold out, and the app says nothing. */}
      <TextField select label="Size" value={state.size} onChange={({ target }) => target.value !== "Large" && set({ size: target.value })}>
        {["Small", "Medium", "Large"].map((size) => (
          <MenuItem key={size} value={size}>
            {size}
          </MenuItem>
        ))}
      </TextField>
      <Autocomplete options={FRUITS} onChange={(_, juice) => set({ juice })} renderInput={(props) => <TextField {...props} label="Juice" />} />
      <Slider aria-label="Sugar" defaultValue={10} onChangeCommitted={(_, sugar) => set({ sugar })} />
      <Select aria-label="Topping" isSearchable={false} options={OPTIONS} onChange={({ value }) => set({ topping: value })} />
      <Select aria-label="Sides" isMulti options={OPTIONS} onChange={(all) => set({ sides: all.map(({ value }) => value) })} />
      <AsyncSelect aria-label="Dessert" loadOptions={load} onChange={({ value }) => set({ dessert: value })} />
    </div>
  );
}

createRoot(document.querySelector("main")).render(<Lists />);
