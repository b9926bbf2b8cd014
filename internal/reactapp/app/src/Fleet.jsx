import { z } from "zod";
import { useConfirm } from "./Confirm.jsx";
import { fleet } from "./fleet.js";
import { book, useBookings } from "./ledger.js";
import { useTool } from "./useTool.js";

export function Fleet() {
  const [ask, dialog] = useConfirm();
  const bookings = useBookings();

  async function hire(id, hours) {
    const boat = fleet.find((candidate) => candidate.id === id);
    if (!(await ask(`${boat.name} for ${hours} h`))) return { booked: false };
    return { booked: true, ...book(boat, hours) };
  }

  useTool({
    name: "book_boat",
    description: "Books a boat by the hour, once the member has agreed.",
    inputSchema: { boat: z.enum(["skiff", "canoe", "punt"]), hours: z.number().int().min(1) },
    handler: ({ boat, hours }) => hire(boat, hours),
  });

  return (
    <>
      <h1>Fleet</h1>
      <ul>
        {fleet.map((boat) => (
          <li key={boat.id} className="card">
            {boat.name}, seats {boat.seats} <button onClick={() => hire(boat.id, 1)}>Hire {boat.name}</button>
          </li>
        ))}
      </ul>
      <p role="status">Bookings: {bookings.length}</p>
      {dialog}
    </>
  );
}
