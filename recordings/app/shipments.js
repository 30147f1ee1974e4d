const cargoes = ["Roasted coffee", "Solar panels", "Oak flooring", "Bicycle frames", "Ceramic tiles", "Olive oil", "Wool blankets"];
const cities = ["Rotterdam", "Singapore", "Lisbon", "Vancouver", "Osaka", "Valparaíso"];
const states = ["In transit", "Delivered", "In transit", "Delayed", "Delivered"];
const shipments = Array.from({ length: 30 }, (_, i) => ({
  id: 4830 - i,
  cargo: `${cargoes[i % 7]}, ${2 + ((i * 5) % 11)} pallets`,
  city: cities[i % 6],
  state: states[i % 5],
  freight: 640 + ((i * 731) % 2900),
}));
const $ = (selector) => document.querySelector(selector);

function draw() {
  const wanted = $("#search").value.toLowerCase();
  $("tbody").replaceChildren();
  for (const { id, cargo, city, state, freight, fresh } of shipments) {
    if (!`${cargo} ${city} ${state}`.toLowerCase().includes(wanted)) continue;
    const row = $("tbody").insertRow();
    row.className = fresh ? "fresh" : "";
    const tag = Object.assign(document.createElement("span"), { className: `tag ${state}`, textContent: state });
    for (const cell of [`HB-${id}`, cargo, city, tag, `$${freight.toLocaleString("en-US")}`]) row.insertCell().append(cell);
  }
  $("#moving").textContent = shipments.filter(({ state }) => state !== "Delivered").length;
}

$("#search").addEventListener("input", draw);
$("#new").addEventListener("click", () => $("dialog").showModal());
$("form").addEventListener("submit", () => {
  const [cargo, city] = [$("#cargo").value, $("#destination").value];
  shipments.unshift({ id: shipments[0].id + 1, cargo, city, state: "Booked", freight: 1280, fresh: true });
  draw();
});
draw();
