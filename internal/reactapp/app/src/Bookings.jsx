import { z } from "zod";
import { cancel, useBookings } from "./ledger.js";
import { useTool } from "./useTool.js";

export default function Bookings() {
  const bookings = useBookings();

  useTool({
    name: "list_bookings",
    description: "Lists the member's bookings.",
    annotations: { readOnlyHint: true },
    handler: () => ({ bookings }),
  });
  useTool({
    name: "cancel_booking",
    description: "Cancels one booking.",
    inputSchema: { id: z.string() },
    handler: ({ id }) => ({ ok: cancel(id) }),
  });

  return (
    <>
      <h1>Your bookings</h1>
      <p>Hours on the water: {bookings.reduce((sum, booking) => sum + booking.hours, 0)}</p>
      <ul>
        {bookings.map((booking) => (
          <li key={booking.id} className="card">{booking.boat}, {booking.total.toFixed(2)}</li>
        ))}
      </ul>
    </>
  );
}
