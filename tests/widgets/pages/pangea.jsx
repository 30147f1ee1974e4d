import { DragDropContext, Draggable, Droppable } from "@hello-pangea/dnd";
import { CARDS, moved } from "./cards.js";
import { render, useExposed } from "./react.jsx";

const Card = ({ card, index }) => (
  <Draggable draggableId={card} index={index}>
    {({ innerRef, draggableProps, dragHandleProps }) => (
      <div className="card" ref={innerRef} {...draggableProps} {...dragHandleProps}>
        {card}
      </div>
    )}
  </Draggable>
);

const Column = ({ name, cards }) => (
  <Droppable droppableId={name}>
    {({ innerRef, droppableProps, placeholder }) => (
      <div className="column" ref={innerRef} {...droppableProps}>
        <h2>{name}</h2>
        {cards.map((card, index) => (
          <Card key={card} card={card} index={index} />
        ))}
        {placeholder}
      </div>
    )}
  </Droppable>
);

render(() => {
  const [{ board }, set] = useExposed({ board: CARDS });
  const drop = ({ draggableId, destination: to }) =>
    to && set("board")(moved(board, draggableId, to.droppableId, to.index));
  return (
    <DragDropContext onDragEnd={drop}>
      {Object.entries(board).map(([name, cards]) => (
        <Column key={name} name={name} cards={cards} />
      ))}
    </DragDropContext>
  );
});
