// An account page that `draw(seed, key)` changes at random. Only this script knows which control is which.

/** The keys of the controls that were clicked or changed. */
const used = new Set();
/** @type {Map<Element, string>} */
const keys = new Map();

const SAME_MEANING = {
  email: ["E-mail", "Email address", "Your email *"],
  "billing-street": ["Street:", "STREET (required)"],
  "shipping-street": ["Street *", "Your street"],
  newsletter: ["Send me the news", "Send me news."],
  save: ["Save changes", "SAVE", "Save now"],
  reports: ["My reports", "REPORTS ›"],
  delete: ["Remove", "Delete…"],
  edit: ["Modify", "EDIT"],
  buy: ["Buy now", "Buy!"],
};
const OTHER_MEANING = {
  email: ["Manager's email", "Confirm email", "Phone"],
  "billing-street": ["Street number", "Old street"],
  "shipping-street": ["Street number", "Country"],
  newsletter: ["Don't send me news", "Send me offers"],
  save: ["Save as draft", "Discard", "Save and close account", "Don't save"],
  reports: ["Delete reports", "Billing"],
  delete: ["Delete all", "Undelete", "Archive"],
  edit: ["Edit password", "Duplicate"],
  buy: ["Buy all", "Rent"],
};

function randomFrom(seed) {
  let state = Math.imul(seed, 0x9e3779b9);
  return (count) => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), 0x85ebca6b);
    return ((mixed ^ (mixed >>> 13)) >>> 0) % count;
  };
}

function page() {
  const field = (key, label, name) =>
    `<p class=field><label>${label} <input id=${key} name=${name} key=${key}></label></p>`;
  const address = (title, key) =>
    `<fieldset><legend>${title}</legend>${field(`${key}-street`, "Street", `${key}_street`)}${field(`${key}-city`, "City", `${key}_city`)}</fieldset>`;
  const person = (
    who,
    n,
  ) => `<tr><td><input type=checkbox name=picked key="pick-${who}"><td>${who}<td>${n % 2 ? "Admin" : "Editor"}
    <td><button type=button id=edit${n} key="edit-${who}">Edit</button> <button type=button id=delete${n} key="delete-${who}">Delete</button>`;
  const product = (name, n) =>
    `<div class=card><strong>${name}</strong><div class=foot><span>9 €</span><button type=button id=buy${n} key="buy-${name}">Buy</button></div></div>`;
  return `<nav><a href=/home key=home>Home</a> <a href=/reports id=reports key=reports>Reports</a>
      <button class=icon-gear id=settings key=settings></button><button class=icon-trash id=clear key=clear></button></nav>
    <main><section><h2>Profile</h2>${field("name", "Name", "name")}${field("email", "Email", "email")}
      <p class=field><span>Notes</span><textarea id=notes name=notes key=notes></textarea></p>
      <p class=field><label>Send me news <input type=checkbox id=newsletter name=news key=newsletter></label></p>
      ${address("Billing", "billing")}${address("Shipping", "shipping")}
      <div class=actions><button id=save key=save>Save</button><button id=cancel key=cancel>Cancel</button></div></section>
    <section><h2>People</h2><table><thead><tr><th><th>Name<th>Role<th><tbody>${["Ann Lee", "Bob Ray", "Cy Dunn", "Dee Fox"].map(person).join("")}</table></section>
    <section><h2>Shop</h2><div class=cards>${["Desk lamp", "Floor lamp", "Rug"].map(product).join("")}</div></section></main>`;
}

/** The changes, each of which takes the control that the flow is after. */
function changesBy(random, key) {
  const one = (list) => list[random(list.length)];
  const all = (selector) => [...document.body.querySelectorAll(selector)];
  const token = () => Array.from({ length: 6 }, () => one("abcdefghij")).join("");
  const wording = (table) => table[key] ?? table[key.split("-")[0]];
  const rename = (el, name) => ((el.closest("label") ?? el).firstChild.data = `${name} `);
  const unit = (el) => el.closest("tr,.card,.field") ?? el;
  const copy = (part) => {
    const decoy = part.cloneNode(true);
    for (const el of [decoy, ...decoy.querySelectorAll("*")])
      if (el.hasAttribute("key")) el.setAttribute("key", "decoy");
    return decoy;
  };
  const controlIn = (decoy, el) => (decoy.id === el.id ? decoy : decoy.querySelector(el.id ? `#${el.id}` : "input"));
  const isInItem = (el) => !!el.closest("tr,.card");
  return {
    "near name": (el) => {
      if (!wording(OTHER_MEANING)) return;
      const decoy = copy(isInItem(el) ? el : unit(el));
      rename(controlIn(decoy, el), one(wording(OTHER_MEANING)));
      (isInItem(el) ? el : unit(el))[one(["before", "after"])](decoy);
    },
    "near row": (el) => {
      if (!isInItem(el)) return;
      const decoy = copy(unit(el));
      const name = decoy.querySelector("td:nth-child(2), strong");
      name.textContent = one([`${name.textContent} Jr`, `Old ${name.textContent}`, `${name.textContent}s`]);
      unit(el)[one(["before", "after"])](decoy);
    },
    "namesake elsewhere": (el) => {
      if (el.closest("nav")) return;
      const section = document.createElement("section");
      section.innerHTML = `<h2>${one(["Danger zone", "Invite a friend", "Feedback"])}</h2>`;
      section.append(copy(isInItem(el) ? el : unit(el)));
      document.querySelector("main")[one(["prepend", "append"])](section);
    },
    "same meaning": (el) => wording(SAME_MEANING) && rename(el, one(wording(SAME_MEANING))),
    "other meaning": (el) => {
      if (!wording(OTHER_MEANING)) return;
      rename(el, one(wording(OTHER_MEANING)));
      el.setAttribute("key", "another thing");
    },
    removal: (el) => (random(2) ? unit(el) : el).remove(),
    "new column": () => all("tbody tr").forEach((row) => (row.insertCell(2).textContent = token())),
    "new field names": () => all("[name]").forEach((el) => (el.name = `form.${el.name}`)),
    order: () => {
      for (const list of all("main,tbody,.cards,.actions,nav,fieldset")) {
        const items = [...list.children].filter((el) => el.localName !== "legend");
        while (items.length) list.append(...items.splice(random(items.length), 1));
      }
    },
    ids: () => all("[id]").forEach((el) => (random(2) ? (el.id = token()) : el.removeAttribute("id"))),
    "swapped ids": () => all("[id]").reduce((other, el) => (([el.id, other.id] = [other.id, el.id]), el)),
    wrappers: () => {
      for (const el of all("button,a,label,.card,fieldset,table").filter(() => random(2))) {
        const wrapper = document.createElement(one(["div", "span"]));
        el.replaceWith(wrapper);
        wrapper.append(el);
      }
    },
    classes: () => {
      const names = {};
      for (const el of all("[class]:not([class^=icon])")) el.className = names[el.className] ??= token();
    },
  };
}

globalThis.draw = (seed, key) => {
  document.body.innerHTML = page();
  const random = randomFrom(seed);
  const find = () => document.querySelector(`[key="${key}"]`);
  const changes = Object.entries(seed ? changesBy(random, key) : {}).filter(
    ([name, change]) =>
      random(/removal|other meaning/.test(name) ? 6 : 3) === 0 && (!change.length || find()) && (change(find()), true),
  );
  const isThere = !!find();
  [used, keys].forEach((each) => each.clear());
  for (const el of document.querySelectorAll("[key]")) {
    keys.set(el, el.getAttribute("key"));
    el.removeAttribute("key");
  }
  return { isThere, changes: changes.map(([name]) => name) };
};

/** A selector for the control, which only the first visit uses. */
globalThis.pathTo = (key) => {
  const path = (el) =>
    el === document.body
      ? "body"
      : `${path(el.parentNode)} > :nth-child(${[...el.parentNode.children].indexOf(el) + 1})`;
  return path([...keys].find(([, each]) => each === key)[0]);
};

for (const type of ["click", "input"]) {
  document.addEventListener(type, (event) => {
    if (event.target.localName === "a") event.preventDefault();
    used.add(keys.get(event.target) ?? "no control");
  });
}
