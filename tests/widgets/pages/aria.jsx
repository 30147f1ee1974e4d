import * as A from "react-aria-components";
import { COUNTRIES, render, useExposed } from "./react.jsx";

const countries = (
  <A.Popover className="popup">
    <A.ListBox>
      {COUNTRIES.map((name) => (
        <A.ListBoxItem key={name} id={name}>
          {name}
        </A.ListBoxItem>
      ))}
    </A.ListBox>
  </A.Popover>
);

render(() => {
  const [state, set] = useExposed({ command: "", from: null, to: null, date: "", seats: 1, insured: false, note: "" });
  return (
    <A.I18nProvider locale="en-US">
      <A.MenuTrigger>
        <A.Button>Trip</A.Button>
        <A.Popover className="popup">
          <A.Menu onAction={set("command")}>
            <A.MenuItem id="copy">Duplicate</A.MenuItem>
            <A.SubmenuTrigger>
              <A.MenuItem>Share</A.MenuItem>
              <A.Popover className="popup">
                <A.Menu onAction={set("command")}>
                  <A.MenuItem id="mail">By mail</A.MenuItem>
                  <A.MenuItem id="link">By link</A.MenuItem>
                </A.Menu>
              </A.Popover>
            </A.SubmenuTrigger>
          </A.Menu>
        </A.Popover>
      </A.MenuTrigger>

      <A.ComboBox onChange={set("from")}>
        <A.Label>From</A.Label>
        <A.Input />
        <A.Button>▼</A.Button>
        {countries}
      </A.ComboBox>

      <A.Select onChange={set("to")}>
        <A.Label>To</A.Label>
        <A.Button>
          <A.SelectValue />
        </A.Button>
        {countries}
      </A.Select>

      <A.DatePicker onChange={(date) => set("date")(String(date))}>
        <A.Label>Departure</A.Label>
        <A.Group>
          <A.DateInput>{(segment) => <A.DateSegment segment={segment} />}</A.DateInput>
          <A.Button>▼</A.Button>
        </A.Group>
        <A.Popover className="popup">
          <A.Dialog>
            <A.Calendar>
              <A.Button slot="previous">◀</A.Button>
              <A.Heading />
              <A.Button slot="next">▶</A.Button>
              <A.CalendarGrid>{(date) => <A.CalendarCell date={date} />}</A.CalendarGrid>
            </A.Calendar>
          </A.Dialog>
        </A.Popover>
      </A.DatePicker>

      <A.NumberField value={state.seats} onChange={set("seats")} minValue={1} maxValue={9}>
        <A.Label>Seats</A.Label>
        <A.Input />
        <A.Button slot="increment">+</A.Button>
      </A.NumberField>

      <A.Switch onChange={set("insured")}>Insurance</A.Switch>

      <A.DialogTrigger>
        <A.Button>Add a note</A.Button>
        <A.ModalOverlay className="overlay">
          <A.Modal className="popup modal">
            <A.Dialog>
              <A.Heading slot="title">Note for the driver</A.Heading>
              <A.TextField value={state.note} onChange={set("note")}>
                <A.Label>Note</A.Label>
                <A.TextArea />
              </A.TextField>
              <A.Button slot="close">Done</A.Button>
            </A.Dialog>
          </A.Modal>
        </A.ModalOverlay>
      </A.DialogTrigger>
    </A.I18nProvider>
  );
});
