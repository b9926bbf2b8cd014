import { Navigate, NavLink, Outlet } from "react-router";
import { z } from "zod";
import { searchFleet } from "./fleet.js";
import { currentSession } from "./session.js";
import { useTool } from "./useTool.js";

export function Layout() {
  const session = currentSession();
  return session ? <Members name={session.name} /> : <Navigate to="/login" replace />;
}

function Members({ name }) {
  useTool({
    name: "find_boats",
    description: "Lists the boats that seat a party, with the price for an hour.",
    inputSchema: { seats: z.number().int().min(1).optional() },
    annotations: { readOnlyHint: true },
    handler: ({ seats }) => ({ boats: searchFleet(seats ?? 1) }),
  });

  return (
    <>
      <nav>
        <NavLink to="/">Fleet</NavLink>
        <NavLink to="/bookings">Bookings</NavLink>
        <span>Signed in as {name}</span>
      </nav>
      <main><Outlet /></main>
    </>
  );
}
