import { DndContext, useDraggable, useDroppable } from "@dnd-kit/core";
import { CARDS, moved } from "./cards.js";
import { render, useExposed } from "./react.jsx";

function Card({ card }) {
  const { setNodeRef, attributes, listeners, transform: by } = useDraggable({ id: card });
  const style = { translate: by && `${by.x}px ${by.y}px` };
  return (
    <div className="card" ref={setNodeRef} style={style} {...attributes} {...listeners}>
      {card}
    </div>
  );
}

const Column = ({ name, cards }) => (
  <div className="column" ref={useDroppable({ id: name }).setNodeRef}>
    <h2>{name}</h2>
    {cards.map((card) => (
      <Card key={card} card={card} />
    ))}
  </div>
);

render(() => {
  const [{ board }, set] = useExposed({ board: CARDS });
  return (
    <DndContext onDragEnd={({ active, over }) => over && set("board")(moved(board, active.id, over.id, Infinity))}>
      {Object.entries(board).map(([name, cards]) => (
        <Column key={name} name={name} cards={cards} />
      ))}
    </DndContext>
  );
});
