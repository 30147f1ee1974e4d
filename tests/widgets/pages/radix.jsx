import * as Dialog from "@radix-ui/react-dialog";
import * as Menu from "@radix-ui/react-dropdown-menu";
import * as Select from "@radix-ui/react-select";
import * as Slider from "@radix-ui/react-slider";
import { COUNTRIES, render, useExposed } from "./react.jsx";

render(() => {
  const [state, set] = useExposed({ command: "", wrap: false, country: "", open: false, name: "Ada", volume: [20] });
  const item = (name) => <Menu.Item onSelect={() => set("command")(name)}>{name}</Menu.Item>;
  const save = (event) => {
    event.preventDefault();
    set("name")(new FormData(event.target).get("name"));
    set("open")(false);
  };
  return (
    <>
      <Menu.Root>
        <Menu.Trigger>File</Menu.Trigger>
        <Menu.Portal>
          <Menu.Content className="popup">
            {item("Rename")}
            <Menu.Item disabled>Delete</Menu.Item>
            <Menu.CheckboxItem checked={state.wrap} onCheckedChange={set("wrap")}>
              Wrap lines
            </Menu.CheckboxItem>
            <Menu.Sub>
              <Menu.SubTrigger>Export</Menu.SubTrigger>
              <Menu.Portal>
                <Menu.SubContent className="popup">
                  {item("As PDF")}
                  {item("As HTML")}
                </Menu.SubContent>
              </Menu.Portal>
            </Menu.Sub>
          </Menu.Content>
        </Menu.Portal>
      </Menu.Root>

      <label htmlFor="country">Country</label>
      <Select.Root value={state.country} onValueChange={set("country")}>
        <Select.Trigger id="country">
          <Select.Value placeholder="Choose one" />
        </Select.Trigger>
        <Select.Portal>
          <Select.Content className="popup" position="popper" style={{ maxHeight: 120 }}>
            <Select.Viewport>
              {COUNTRIES.map((name) => (
                <Select.Item key={name} value={name}>
                  <Select.ItemText>{name}</Select.ItemText>
                </Select.Item>
              ))}
            </Select.Viewport>
          </Select.Content>
        </Select.Portal>
      </Select.Root>

      <Dialog.Root open={state.open} onOpenChange={set("open")}>
        <Dialog.Trigger>Edit profile</Dialog.Trigger>
        <Dialog.Portal>
          <Dialog.Overlay className="overlay" />
          <Dialog.Content className="popup modal">
            <Dialog.Title>Your profile</Dialog.Title>
            <Dialog.Description>Others see this name.</Dialog.Description>
            <form onSubmit={save}>
              <label>
                Name <input name="name" defaultValue={state.name} />
              </label>
              <button>Save</button>
            </form>
            <Dialog.Close aria-label="Close">×</Dialog.Close>
          </Dialog.Content>
        </Dialog.Portal>
      </Dialog.Root>

      <Slider.Root className="track" value={state.volume} onValueChange={set("volume")} step={5}>
        <Slider.Thumb className="thumb" aria-label="Volume" />
      </Slider.Root>
    </>
  );
});
