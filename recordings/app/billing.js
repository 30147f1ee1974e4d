let total = 1200;

// The bug that bug-repro.json shows: nothing stops the same coupon from being applied again.
document.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  total -= 240;
  const line = Object.assign(document.createElement("p"), { className: "row", style: "color: #0b7250" });
  const code = Object.assign(document.createElement("span"), { textContent: `Coupon ${document.querySelector("#coupon").value}` });
  line.append(code, "−$240.00");
  document.querySelector("#discounts").append(line);
  document.querySelector("#total").textContent = total.toLocaleString("en-US", { style: "currency", currency: "USD" });
});
