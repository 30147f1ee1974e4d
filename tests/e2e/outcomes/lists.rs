//! `select` on lists that a page draws itself. `./x apps` has the libraries that these pages are modelled on.

use serde_json::json;
use tabwright_tests::*;

use super::select;

/// The list with roles has no size. The real one has no roles, and draws only the rows in view.
const DECOY: &str = r#"<div style="position: relative; width: 200px" onmousedown="show(menu.hidden)">
  <input role=combobox readonly aria-expanded=false aria-controls=decoy style="position: absolute; inset: 0; opacity: 0">
  <span id=shown>Depot 0</span></div>
<div id=menu hidden style="position: absolute; width: 200px" onmousedown="return false">
  <div id=decoy role=listbox style="width: 0; height: 0; overflow: hidden"><p role=option>Depot 40</p></div>
  <div id=rows style="height: 100px; overflow: hidden" onscroll="draw()"></div></div>
<script>
  const show = (open) => { menu.hidden = !(document.querySelector("input").ariaExpanded = open); draw() };
  const draw = () => {
    const first = Math.floor(rows.scrollTop / 20);
    const row = (_, i) => `<div style="height: 20px">Depot ${first + i}</div>`;
    rows.innerHTML = `<div style="box-sizing: border-box; height: 1200px; padding-top: ${first * 20}px">${Array.from({ length: 5 }, row).join("")}</div>`;
  };
  rows.onclick = (event) => { saw(shown.textContent = event.target.textContent, event); show(false) };
</script>"#;

#[test]
fn options_with_no_role_are_found_beside_a_decoy_and_by_scrolling() {
    let (site, agent) = open(DECOY);
    assert_lacks!(select(&agent, "input", "Depot 40"), "unconfirmed");
    assert_eq!(site.saw(), ["Depot 40"]);
}

#[test]
fn a_search_box_in_the_popup_is_used_and_its_late_options_awaited() {
    let (site, agent) = open(
        r#"<span id=box role=combobox tabindex=0 aria-expanded=false onmousedown="show(true); return false">Nobody</span>
        <div id=popup hidden style="position: absolute"><input id=query aria-controls=found><ul id=found role=listbox></ul></div>
        <script>
          const show = (open) => { popup.hidden = !(box.ariaExpanded = open); (open ? query : box).focus() };
          const names = ["Birch Foods (Oslo)", "Birch Freight (Riga)"];
          // It searches only on a key, and only in the name.
          query.onkeyup = () => setTimeout(() => fetch("/saw.js").then(() => {
            found.innerHTML = names.filter((name) => name.split(" (")[0].includes(query.value)).map((name) => `<li role=option>${name}`).join("");
          }), 900);
          found.onmouseup = (event) => { saw(box.textContent = event.target.textContent, event); show(false) };
        </script>"#,
    );
    agent.ok(
        "select",
        json!({ "selector": "#box", "value": "Birch Freight (Riga)", "timeout_ms": 30_000 }),
    );
    assert_eq!(site.saw(), ["Birch Freight (Riga)"]);
}

/// Express is ignored, and Night is taken back once the server has answered.
const SHIPPING: &str = r#"<dialog id=around><button id=box role=combobox aria-controls=list aria-expanded=false
    onclick="show(list.hidden)" onblur="show(false)">Standard</button>
  <ul id=list role=listbox hidden onmousedown="return false"><li role=option>Standard<li role=option>Economy
    <li role=option>Express<li role=option>Night<li role=option aria-disabled=true>Rocket</ul></dialog>
<script>
  around.showModal();
  const show = (open) => list.hidden = !(box.ariaExpanded = open);
  list.onclick = ({ target }) => {
    const [label, before] = [target.textContent.trim(), box.textContent];
    show(false);
    if (label !== "Express") saw(box.textContent = label);
    if (label === "Night") fetch("/slow").then(() => box.textContent = before);
  };
</script>"#;

#[test]
fn a_pick_that_fails_is_an_error_and_leaves_no_list_open() {
    let (site, agent) = open(SHIPPING);
    site.route("/slow", |_| Response::text("").after(std::time::Duration::from_millis(1500)));
    for (label, code, said) in [
        ("By pigeon", "element_not_found", "Economy"),
        ("Rocket", "not_actionable", "disabled"),
        ("Express", "no_effect", "Standard"),
        ("Night", "no_effect", "Standard"),
    ] {
        assert_has!(
            agent.refused("select", json!({ "selector": "#box", "value": label }), code),
            said
        );
        assert_eq!(agent.eval("[list.hidden, around.open].join()"), "true,true", "{label}");
    }
    select(&agent, "#box", "economy");
    assert_eq!(site.saw(), ["Night", "Economy"]);
}

#[test]
fn suggestions_are_chosen_with_a_datalist_or_with_no_markup() {
    let (site, agent) = open(
        r#"<input id=flavour list=all value=Lemon><datalist id=all><option value=Lemon><option value=MG label=Mango></datalist>
        <input id=port autocomplete=off oninput="setTimeout(() => hints.innerHTML = '<div>Porto Santo</div><div>Porto</div>', 1200)">
        <div id=hints style="position: absolute" onclick="saw(port.value = event.target.textContent, event); innerHTML = ''"></div>"#,
    );
    let absent = json!({ "selector": "#flavour", "value": "Kale" });
    assert_has!(agent.refused("select", absent, "element_not_found"), "Lemon");
    assert_eq!(agent.eval("flavour.value"), "Lemon");
    select(&agent, "#flavour", "Mango");
    assert_eq!(agent.eval("flavour.value"), "MG");
    assert_lacks!(select(&agent, "#port", "Porto"), "unconfirmed");
    assert_eq!(site.saw(), ["Porto"]);
}
