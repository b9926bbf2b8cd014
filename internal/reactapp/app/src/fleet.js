import { priceOf } from "./price.js";

export const fleet = [
  { id: "skiff", name: "Skiff", seats: 1, rate: { cents: 900 } },
  { id: "canoe", name: "Canoe", seats: 2, rate: { cents: 1400 } },
  { id: "punt", name: "Punt", seats: 6, rate: { cents: 2500 } },
];

export function searchFleet(seats) {
  return fleet.filter((boat) => boat.seats >= seats).map((boat) => ({ id: boat.id, hourly: priceOf(boat, 1) }));
}
