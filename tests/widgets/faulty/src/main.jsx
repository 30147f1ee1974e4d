// A shop with six planted faults, which `diagnose.js` must find in its minified build.
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { checkOut, followPrices, loadStock } from "./orders.js";

function Shop() {
  const [hasHero, setHasHero] = useState(false);
  const [hasBanner, setHasBanner] = useState(false);
  useEffect(() => void setTimeout(setHasHero, 300, true), []);
  return (
    <main>
      <h1>Harbour shop</h1>
      {hasBanner && <p style={{ height: 160 }}>Sale</p>}
      <section aria-label="Order">
        <input id="coupon" />
        <button onClick={() => checkOut("{oops")}>Check out</button>
        <button onClick={() => loadStock().catch(() => {})}>Stock</button>
        <button onClick={followPrices}>Prices</button>
      </section>
      {hasHero && (
        <img
          src="/hero.png"
          alt="Harbour"
          width="600"
          height="300"
          onLoad={() => setTimeout(setHasBanner, 200, true)}
        />
      )}
    </main>
  );
}

createRoot(document.getElementById("root")).render(<Shop />);
