import { List } from "react-window";
import { render, useExposed } from "./react.jsx";

const Order = ({ index, style, ariaAttributes, orders, cancel }) => (
  <div style={style} {...ariaAttributes}>
    Order {orders[index]} <button onClick={() => cancel(orders[index])}>Cancel</button>
  </div>
);

const ORDERS = Array.from({ length: 10_000 }, (_, index) => index + 1);

// Rows are keyed by position, so a cancelled order's node is filled with the next order.
render(() => {
  const [{ cancelled }, set] = useExposed({ cancelled: [] });
  const orders = ORDERS.filter((order) => !cancelled.includes(order));
  const rowProps = { orders, cancel: (order) => set("cancelled")([...cancelled, order]) };
  return (
    <List style={{ height: 300 }} rowComponent={Order} rowCount={orders.length} rowHeight={30} rowProps={rowProps} />
  );
});
