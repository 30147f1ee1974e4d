function readCart(saved) {
  const cart = JSON.parse(saved);
  return cart.items;
}

export function checkOut(saved) {
  const started = performance.now();
  while (performance.now() - started < 800);
  try {
    document.title = readCart(saved).length + readCart("{}").length;
  } catch (cause) {
    throw new Error("Checkout failed", { cause });
  }
}

export const loadStock = () => fetch(`http://localhost:${location.port}/api/stock`);

export function followPrices() {
  const socket = new WebSocket(`ws://${location.host}/prices`);
  socket.onmessage = ({ data }) => {
    document.title = JSON.parse(data).price;
  };
}
